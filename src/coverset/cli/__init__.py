"""The ``coverset`` command. Until a command runs, nothing heavier than click is imported."""

import click

from coverset.cli.binomial import binomial
from coverset.cli.compare import compare
from coverset.cli.console import Commands
from coverset.cli.coverage import coverage
from coverset.cli.fit import fit
from coverset.cli.growth import growth
from coverset.cli.hpd import hpd
from coverset.cli.poisson import poisson
from coverset.cli.regress import regress


@click.group(
    cls=Commands,
    commands=[fit, compare, regress, growth, binomial, poisson, hpd, coverage],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="coverset", prog_name="coverset")
def main() -> None:
    """Intervals that keep their promise on small, censored samples.

    \b
    Example:
      coverset fit life_test.csv --at 500 --report life.html
    """
