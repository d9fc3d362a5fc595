"""``coverset fit``."""

from functools import partial
from typing import Any

import click

from coverset.cli import options as shared
from coverset.cli.options import Options


@click.command(short_help="Fit one sample: B10, reliability, tolerance and prediction limits.")
@click.argument("file")
@shared.together(shared.family, shared.kinds, shared.columns, shared.by, shared.design)
@shared.option("--mode", "COL", "The column of failure modes: fit each, and the whole unit.")
@shared.repeated(
    "--mode-dist", "MODE=NAME", "Another family for one mode, even one with no failure."
)
@shared.option(
    "--system", "EXPR", "With --by and --at: a system, such as 'series(a, parallel(b, b))'."
)
@shared.method
@shared.together(shared.quantile, shared.at, shared.predictions, shared.levels, shared.evidence)
@shared.together(shared.joint, shared.priors, shared.compare, shared.layout, shared.formats)
def fit(**options: Any) -> None:
    """Fit one sample from FILE: CSV, TSV, text, .xlsx, or - for standard input.

    It shows the parameters, B10, the median and the next unit's life, and whatever else the
    options ask for. For concentrations, strengths and the like, B10 is called the 10% quantile.

    \b
    Examples:
      coverset fit life_test.csv --at 500 --side lower --level 0.9
      coverset fit wells.xlsx --dist lognormal --mean --side upper --by well
      coverset fit life_test.csv --prior 'shape=gamma(9, scale=0.25)' --hpd
      coverset fit returns.csv --mode cause --at 200
      coverset fit parts.csv --by component --system 'series(pump, parallel(valve, valve))' --at 500
    """
    from coverset.cli.output import run

    # To the reader, a system is the column that names repairable systems.
    run(Options(options | {"system": None, "diagram": options["system"]}), _work)


def _work(options: Options, update: Any) -> Any:
    from coverset.cli import inputs, questions
    from coverset.present.analysis import asking
    from coverset.present.systems import check_system, with_system

    verbs = questions.law_verbs(options) + questions.survivor_verbs(options)
    analysis = questions.analysis_of(options, partial(asking, verbs))
    if options.diagram is not None:
        check_system(options.diagram, options.at, options.by)
    reading, fits = inputs.samples(options)
    if options.mode_dist:
        fits.settings["dist"] = inputs.families_of_modes(options, fits.settings["dist"])
    groups = inputs.groups_of(options, reading.table, reading.rows)
    compared = options.dist.lower() if options.compare else None
    parts = fits.parts(groups, compared, batch=analysis.prior is None and options.diagram is None)
    name = reading.used.get("value")
    document = analysis.document(parts, name, reading.facts(), update, mean=options.mean)
    if options.diagram is None:
        return document
    return with_system(document, analysis, parts, options.diagram, options.at)
