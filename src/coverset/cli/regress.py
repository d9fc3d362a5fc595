"""``coverset regress``."""

from typing import Any

import click

from coverset.cli import options as shared
from coverset.cli.options import Options


@click.command(short_help="Fit a regression or an accelerated life test.")
@click.argument("file")
@click.argument("formula")
@shared.option(
    "--dist",
    "NAME",
    "normal, weibull, lognormal, loglogistic, exponential, logistic, gumbel, or a SciPy law. "
    "Left out, it is normal; but suspensions or arrhenius() need it.",
)
@shared.together(shared.censored, shared.ignore, shared.by, shared.design)
@shared.choice(
    "--method", "The strongest guarantee, or another.", "auto", "wald", "likelihood", "estimator"
)
@shared.repeated(
    "--at", "X=V,...|T", "A point, such as kv=20; or a time, for the reliability there."
)
@shared.together(shared.quantile, shared.predictions)
@shared.flag(
    "--band", "Bounds that hold at all the points together: on the line, or each --quantile."
)
@shared.repeated("--ratio", "A B", "The life at point A over that at point B.", nargs=2)
@shared.repeated("--difference", "A B", "The fitted line at point A less that at point B.", nargs=2)
@shared.repeated("--contrast", "TERM=W,...", "A weighted sum of coefficients.")
@shared.together(shared.levels, shared.evidence, shared.joint, shared.priors, shared.compare)
@shared.together(shared.layout, shared.formats)
def regress(**options: Any) -> None:
    """Fit FORMULA to the columns of FILE.

    A formula is code, so never run one that you do not trust. Put a header with spaces in
    `backticks`; a unit in brackets may be left out.

    \b
    Examples:
      coverset regress line.csv 'y ~ x' --at x=500
      coverset regress alt.csv 'hours ~ arrhenius(temp_c)' --dist weibull --at temp_c=55 --at 8760
    """
    from coverset.cli.output import run
    from coverset.cli.regressions import work

    run(Options(options), work)
