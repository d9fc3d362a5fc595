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
    "normal, weibull, lognormal, loglogistic, exponential, logistic, gumbel, a SciPy law, or for "
    "counts binomial or poisson. Left out, it is normal; but suspensions or arrhenius() need it.",
)
@shared.option("--trials", "N|COL", "What each binomial count is out of. By default 1.")
@shared.option("--exposure", "T|COL", "The exposure of each Poisson count. By default 1.")
@shared.option("--link", "logit|probit|cloglog", "That of binomial counts. By default logit.")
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
@shared.repeated(
    "--solve",
    "X Q=V",
    "The covariate X at which the quantity Q is V, as in 'dose mean=0.5' or 'kv B10=1e4'. Q is "
    "mean, median, future, B10, quantile(P) or survival(T). Other covariates come from --at.",
    nargs=2,
)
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
      coverset regress doses.csv 'dead ~ dose' --dist binomial --trials n --solve dose mean=0.5
    """
    from coverset.cli.output import run
    from coverset.cli.regressions import work

    run(Options(options), work)
