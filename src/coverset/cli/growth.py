"""``coverset growth``."""

from functools import partial
from operator import methodcaller
from typing import Any

import click

from coverset.cli import options as shared
from coverset.cli.options import Options


@click.command(short_help="Fit the power law to repairable systems: growth and MTBF.")
@click.argument("file")
@shared.together(shared.value, shared.status, shared.ignore, shared.by)
@shared.option("--count", "COL", "The column with the failures that each row stands for.")
@shared.option("--system", "COL", "The column that names each row's system.")
@shared.repeated("--end", "T|NAME=T|COL", "When watching stopped: for all, or for one system.")
@shared.choice(
    "--censoring", "Stopped at a failure (type2) or a time (type1).", "auto", "type2", "type1"
)
@shared.repeated("--at", "T", "The MTBF, intensity and expected count at this time.", type=float)
@shared.repeated("--future", "K[:SYSTEM]", "The time of the K-th next failure.")
@shared.repeated("--failures-by", "T", "How many more failures there are by this time.", type=float)
@shared.together(shared.seed, shared.levels, shared.evidence, shared.joint)
@shared.together(shared.priors, shared.layout, shared.formats)
def growth(**options: Any) -> None:
    """Fit the power-law (Crow-AMSAA) process to the cumulative failure times in FILE.

    Without --end, one system is taken to have stopped at its last failure. A suspended row, such
    as 500+, gives the end of its system.

    \b
    Examples:
      coverset growth failures.csv --end 500 --level 0.9
      coverset growth fleet.csv --system truck --end A=900 --end B=750 --at 1000
    """
    from coverset.cli.output import run

    run(Options(options), _work)


def _work(options: Options, update: Any) -> Any:
    from coverset.cli import questions
    from coverset.cli.analysis import Analysis
    from coverset.cli.systems import parts_of

    verbs = [
        methodcaller(verb, t)
        for t in options.at
        for verb in ("mtbf", "intensity", "expected_count")
    ]
    for text in options.future:
        order, _, system = text.partition(":")
        number = click.IntRange(1).convert(order, None, click.get_current_context())
        verbs.append(methodcaller("future", order=number, system=system or None))
    verbs += [methodcaller("failures_by", t) for t in options.failures_by]
    reading, parts = parts_of(options)
    analysis = Analysis(options, partial(questions.with_headline, verbs), reading.facts())
    return analysis.document(parts, update), partial(
        analysis.pictures, parts, reading.used["value"]
    )
