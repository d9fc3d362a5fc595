"""``coverset compare``."""

from typing import Any

import click

from coverset.cli import options as shared
from coverset.cli.options import Options


@click.command(short_help="Compare groups: is the new design better, and by how much?")
@click.argument("file")
@shared.repeated("--by", "COL", "The column that names the groups.", required=True)
@shared.together(shared.reference, shared.family, shared.kinds)
@shared.flag("--common-shape", "Assume that all groups have one shape, or one spread.")
@shared.together(shared.columns, shared.design, shared.method, shared.quantile, shared.at)
@shared.together(shared.mean, shared.levels, shared.layout, shared.formats)
def compare(**options: Any) -> None:
    """Fit each group of FILE, and set it beside a reference group.

    Lives are compared by their ratio, and measurements and reliabilities by their difference. The
    verdict is on the first of --quantile, --at and --mean, or else on B10; for measurements, on
    the mean or the median.

    \b
    Examples:
      coverset compare designs.csv --by design --reference old --report designs.html
      coverset compare designs.csv --by design --at 500 --side lower --common-shape
    """
    from coverset.cli.output import run

    run(Options(options), _work)


def _work(options: Options, update: Any) -> Any:
    from functools import partial

    from coverset.cli import inputs, questions
    from coverset.present.analysis import asking
    from coverset.present.comparison import compared

    analysis = questions.analysis_of(options, partial(asking, questions.law_verbs(options)))
    reading, fits = inputs.samples(options)
    groups = inputs.groups_of(options, reading.table, reading.rows)
    parts = (
        fits.with_common_shape(groups) if options.common_shape else fits.parts(groups, batch=False)
    )
    name = reading.used.get("value")
    document = analysis.document(parts, name, reading.facts(), update)
    return compared(document, analysis, parts, options.reference, name)
