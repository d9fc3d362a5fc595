"""The options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])


#: The options that shared code reads, as they stand in a command that lacks them.
_ABSENT: dict[str, Any] = {
    **dict.fromkeys(
        ["by", "joint", "future", "all_of", "tolerance", "test", "assess", "prior", "hazard"], ()
    ),
    **dict.fromkeys(["end", "scheduler", "given"]),
    **dict.fromkeys(["posterior", "hpd", "compare", "defective"], False),
}


class Options(dict[str, Any]):
    """A command's options as attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self and name not in _ABSENT:
            raise AttributeError(f"This command has no option {name!r}.")
        return self.get(name, _ABSENT.get(name))


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """Several click decorators as one, listed in this order by ``--help``."""

    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def option(name: str, metavar: str | None, text: str, **settings: Any) -> Callable[[F], F]:
    """An option with a value."""
    shown = settings.get("default") is not None
    return click.option(name, metavar=metavar, help=text, show_default=shown, **settings)


def repeated(name: str, metavar: str, text: str, **settings: Any) -> Callable[[F], F]:
    """An option that may be given several times."""
    return option(name, metavar, f"{text} Repeatable.", multiple=True, **settings)


def flag(name: str, text: str) -> Callable[[F], F]:
    return click.option(name, is_flag=True, help=text)


def choice(name: str, text: str, *values: str) -> Callable[[F], F]:
    """An option with named values, of which the first is the default."""
    return option(name, None, text, type=click.Choice(values, False), default=values[0])


by = repeated("--by", "COL", "Fit each group of rows by itself.")
reference = option("--reference", "LABEL", "The group to compare with. By default, the first.")
layout = together(
    repeated("--where", "COL=VALUE", "Only the rows with this value; COL!=VALUE for the others."),
    option("--sheet", "NAME", "The worksheet of a workbook."),
    option("--header", "LINE", "The line of the header; 0 for none.", type=click.IntRange(0)),
    option("--decimal", "point|comma", "The decimal mark, where the file leaves it open."),
    option("--separator", "CHAR", "What parts the cells: a character, tab, space or none."),
)
value = option("--value", "COL", "The column of values, by header or number.")
ignore = repeated("--ignore", "COL", "A column that is no status, count or value.")
status = together(
    option("--status", "COL", "The column that says which units failed."),
    repeated("--failed", "CODE", "The status of a failure; other rows are suspensions."),
    repeated("--suspended", "CODE", "The status of a suspension; other rows are failures."),
)
dates = together(
    option("--start", "COL|DATE", "For lives in days: the dates on which the units started."),
    option("--stop", "COL", "The dates of their failures or removals."),
    option("--as-of", "DATE", "The date to which the units with no such date have run."),
    option("--date-order", "dmy|mdy|ymd", "The order in a date, where the file leaves it open."),
)
censored = together(
    status,
    repeated("--detected", "CODE", "The status of a detected value; others are non-detects."),
    repeated("--nondetect", "CODE", "The status of a non-detect; others were detected."),
    option("--limit", "COL", "The limits of non-detects that give no number."),
    option("--count", "COL", "The column with the units that each row stands for."),
    option(
        "--readout",
        "separate|new|cumulative",
        "--status holds the number failed among --count units: other units in each row, or the "
        "same ones with their new or cumulative failures.",
    ),
    option("--entry", "COL", "The ages at which the units came under watch: delayed entry."),
    flag("--complete", "No row is censored, whatever other columns or ties suggest."),
    dates,
)
columns = together(
    value,
    censored,
    option("--lower", "COL", "The lower ends of interval-censored rows."),
    option("--upper", "COL", "Their upper ends."),
    ignore,
)
seed = option("--seed", "N", "The seed of any simulation.", type=click.IntRange(0), default=0)
family = option(
    "--dist",
    "NAME",
    "weibull, lognormal, loglogistic, exponential, gamma, normal, logistic, gumbel, gev, weibull3, "
    "nonparametric, a SciPy family such as invgauss, or a SciPy law such as 't(5)'.",
    default="weibull",
)
kinds = together(
    flag("--defective", "Only a share of the units can fail."),
    option("--batch", "COL", "The column of batches, for a normal or lognormal random effect."),
)
rounding = choice(
    "--rounding",
    "How the values were rounded. By default, ties on a coarse grid are allowed for.",
    *("auto", "nearest", "up", "down", "none"),
)
design = together(
    choice(
        "--censoring",
        "The stopping rule: at a failure (type2), at a time (type1), or unit by unit.",
        *("auto", "type2", "type1", "random"),
    ),
    option("--end", "T|COL", "The planned end time, or a column with each unit's."),
    option("--schedule", "T,T,...", "The inspection times of interval data."),
    rounding,
    repeated("--fixed", "NAME=VALUE", "A known parameter, such as shape=2."),
    seed,
)
method = choice(
    "--method", "The strongest guarantee, or another tool's.", "auto", "wald", "likelihood"
)
quantile = repeated("--quantile", "P", "A quantile: 0.1 is the B10 life.", type=float)
at = repeated(
    "--at", "T", "The reliability at this time, or the share above this value.", type=float
)
mean = flag("--mean", "The mean life, or the mean concentration.")
future = repeated("--future", "K/M", "The K-th smallest of M new units, such as 1/10.")
predictions = together(
    mean,
    repeated("--hazard", "T", "The failure rate at this age.", type=float),
    option(
        "--given", "AGE", "Take --at and --mean for a unit that has reached this age.", type=float
    ),
    future,
    repeated("--all-of", "M", "Limits that hold all of M new units.", type=int),
    repeated("--tolerance", "SHARE", "Limits that hold this share of all units.", type=float),
    flag("--next-failure", "The next failure among the units still running."),
    repeated("--failures-by", "T", "How many running units fail by this age.", type=float),
    flag("--further", "Count those two in running time from now, not in age."),
)
level = option("--level", "L", "The confidence level.", type=float, default=0.95)
levels = together(level, choice("--side", "Two-sided, or one bound.", "both", "lower", "upper"))
evidence = together(
    repeated("--test", "NAME=VALUE", "The p-value of a value or point: shape=1, or mean=0,sd=1."),
    repeated("--assess", "NAME=A:B", "The belief in a range, such as B10=100:inf."),
)
joint = option(
    "--joint",
    None,
    "A joint region for the parameters. Repeatable.",
    type=click.Choice(["auto", "box", "wald", "bonferroni"]),
    multiple=True,
)
priors = together(
    repeated("--prior", "NAME=LAW", "A prior, such as 'shape=gamma(9, scale=0.25)'."),
    flag("--posterior", "Credible intervals under the default prior."),
    flag("--hpd", "Highest-density credible sets in place of equal tails."),
)
compare = flag("--compare", "Show other methods and families beside these results.")
formats = together(
    flag("--json", "Print versioned JSON."),
    flag("--csv", "Print CSV."),
    click.option("-o", "--output", metavar="FILE", help="Write that to a file instead."),
    option("--report", "PAGE.html", "Also write a report with plots."),
)
counts = together(
    option("--file", "FILE", "A table with a count on each row."),
    repeated("--by", "COL", "Pool the rows of each group."),
    reference,
    choice("--method", "How the two tails are shared.", "auto", "central", "blaker", "unified"),
    *(levels, evidence, priors, compare, layout, formats),
)
#: Lets a negative number through as an argument, so that the model can say what is wrong with it.
SIGNED = {"ignore_unknown_options": True}
