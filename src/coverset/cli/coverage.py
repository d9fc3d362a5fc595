"""``coverset coverage``."""

from dataclasses import replace
from typing import Any

import click

from coverset.cli import options as shared
from coverset.cli.options import Options


@click.command(short_help="Simulate a file's design, and measure each method's coverage.")
@click.argument("file")
@shared.together(shared.family, shared.kinds, shared.columns, shared.design)
@shared.together(shared.quantile, shared.at, shared.mean, shared.future, shared.levels)
@shared.option("--reps", "N", "The number of simulated tests.", type=int, default=2000)
@shared.repeated("--size", "N", "Also plan for a test of N units.", type=int)
@shared.repeated(
    "--method",
    "auto|wald|likelihood",
    "Only this method, not all three.",
    type=click.Choice(["auto", "wald", "likelihood"]),
)
@shared.option("--jobs", "N", "The processes to use; all cores by default.", type=click.IntRange(1))
@shared.option("--scheduler", "ADDRESS", "Run on the Dask cluster at this address.")
@shared.together(shared.layout, shared.formats)
def coverage(**options: Any) -> None:
    """Repeat the test in FILE by simulation, and count how often each interval holds the truth.

    The fitted model is the truth. It studies the parameters and B10, or else the quantities that
    the options ask for.

    \b
    Example:
      coverset coverage life_test.csv --quantile 0.1 --size 40 --size 80
    """
    from coverset.cli.output import run

    run(Options(options), _work)


def _work(options: Options, update: Any) -> Any:
    from coverset.cli import inputs, questions
    from coverset.present.document_of import document_of
    from coverset.present.subject import are_measurements, unit_of
    from coverset.studies.audits import audit

    reading, fits = inputs.samples(Options(options, method="auto"))
    fit = fits.parts(inputs.groups_of(options, reading.table, reading.rows))[0].fit
    verbs: list[Any] = questions.law_verbs(options)
    found = audit(
        fit,
        {verb(fit).name: verb for verb in verbs} or None,
        level=options.level,
        side=options.side,
        reps=options.reps,
        methods=options.method or None,
        sizes=options.size,
        rng=options.seed,
        n_jobs=options.jobs or -1,
        scheduler=options.scheduler,
        progress=update,
    )
    name = reading.used.get("value")
    about: dict[str, Any] = {"measurements": are_measurements(fit, name), "unit": unit_of(name)}
    return replace(document_of(found), data=fit.facts(), file=reading.facts(), **about)
