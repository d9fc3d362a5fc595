"""`regress`: from a formula and a frame, or from arrays."""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict, Unpack, overload

from coverset.core import arguments
from coverset.core.arguments import DEFAULT_SEED, Seed
from coverset.data.binary import refuse_binary
from coverset.data.cells import regression_design
from coverset.data.design import with_entry
from coverset.data.recorded import Recorded
from coverset.data.rounding import TO_ZERO, as_declared
from coverset.data.sample import Between, checked_sample
from coverset.errors import DataError
from coverset.fits.given import pointing_to_read, unpacked
from coverset.fits.regression.coefficients import column_of
from coverset.fits.regression.counts import COUNTS, LINE, CountRegressionFit, count_regression
from coverset.fits.regression.fit import RegressionFit
from coverset.fits.regression.frames import (
    Renamed,
    checked_column,
    collected,
    column,
    is_frame,
    unknown,
)
from coverset.fits.regression.terms import MatrixTerms, Terms
from coverset.laws.family import LocationScale
from coverset.models.location_scale.model import LocationScaleModel
from coverset.models.registry import GENERAL, NONPARAMETRIC, entry_of
from coverset.models.regression.linear import LinearModel


class _Options(TypedDict, total=False):
    y: Any
    X: Any
    failed: Any
    count: Any
    fixed: Mapping[Any, float] | None
    censoring: str
    end: Any
    schedule: Any
    rounding: str
    method: str
    rng: Seed
    entry: Any
    trials: Any
    exposure: Any
    link: str | None


@overload
def regress(
    formula: Any, frame: Any, dist: Literal["binomial", "poisson"], **options: Unpack[_Options]
) -> CountRegressionFit: ...
@overload
def regress(
    formula: Any = None, frame: Any = None, dist: object = None, **options: Unpack[_Options]
) -> RegressionFit: ...
def regress(
    formula: Any = None,
    frame: Any = None,
    dist: Any = None,
    *,
    y: Any = None,
    X: Any = None,
    failed: Any = None,
    count: Any = None,
    fixed: Mapping[Any, float] | None = None,
    censoring: str = "auto",
    end: Any = None,
    schedule: Any = None,
    rounding: str = "auto",
    method: str = "auto",
    rng: Seed = DEFAULT_SEED,
    entry: Any = None,
    trials: Any = None,
    exposure: Any = None,
    link: str | None = None,
) -> RegressionFit | CountRegressionFit:
    """Fit a regression: ``regress(formula, frame, dist)`` or ``regress(y, X, dist)``.

    The units are independent. The location of their values, or of their logs, is linear in the
    coefficients, and the spread is the same for all. Bounds are exact when each cell (the units
    with one design row) is complete or stopped at a failure of its own. Under other censoring
    they are calibrated, and each says what it guarantees.

    Parameters
    ----------
    formula, frame
        A formula such as ``"hours ~ arrhenius(temp_c) + log(volts)"``, and a pandas or polars
        frame, a dict of columns, or what `coverset.read` gives, whose lives from dates are called
        ``days``. A formula is code: never take it from an untrusted source.
        Write ``"between(low, high) ~ ..."`` for interval-censored rows.
    y, X
        In their place, the responses (or `between`) and the design matrix. No intercept is added.
    dist
        ``"normal"``, ``"weibull"``, ``"lognormal"``, ``"loglogistic"``, ``"exponential"``,
        ``"logistic"``, ``"gumbel"``, or a smooth SciPy law on the whole line. Left out, it is
        normal; but a life test, with suspensions or ``arrhenius()``, must name its family. For
        counts it is ``"binomial"`` or ``"poisson"``, whose bounds are approximate.
    failed, count, end, entry
        As in `fit`. With a formula, each may be the name of a column.
    fixed
        Known parameters: the shape or spread, or coefficients by name or column number.
    censoring
        As in `fit`. ``"type2"`` declares that each cell was stopped at failures of its own.
    schedule
        The inspection times of interval data.
    rounding
        How the responses were rounded, as in `fit`.
    method
        ``"auto"``, ``"wald"`` or ``"likelihood"``; or ``"estimator"``, which inverts the law of
        the maximum likelihood estimator in exponential regression through the origin.
    rng
        The seed of any simulation.
    trials, exposure
        What each binomial or Poisson count is out of: one number, one for each row, or the name of
        a column. The default is 1.
    link
        For binomial counts ``"logit"``, the default, ``"probit"`` or ``"cloglog"``.

    Returns
    -------
    RegressionFit
        Index it by a term's name for its coefficient, or ask for ``at``, ``contrast``, ``ratio``,
        ``solve`` or ``band``.

    Raises
    ------
    DataError
        If the formula cannot be evaluated, if a value is missing, or if a life test names no
        family.

    Examples
    --------
    >>> test = {"kv": [30, 30, 30, 35, 35, 35, 40, 40, 40],
    ...         "hours": [410, 980, 1650, 95, 160, 390, 12, 41, 66]}
    >>> life = regress("hours ~ log(kv)", test, "weibull")
    >>> life.parameters
    ('Intercept', 'log(kv)', 'shape')
    >>> print(life.at(kv=20).quantile(0.10).interval().guarantee)
    exact
    """
    if (formula is None) == (y is None) or (frame is None) == (X is None):
        raise DataError("Call regress(formula, frame) or regress(y, X).")
    source, table = (formula if y is None else y), collected(frame if X is None else X)
    name = dist.lower() if isinstance(dist, str) else None
    no_family, counted = name == NONPARAMETRIC or name in GENERAL, name in COUNTS
    family, kind = entry_of("normal" if dist is None or no_family or counted else dist)
    if no_family or not (
        isinstance(family, LocationScale) and issubclass(kind, LocationScaleModel)
    ):
        raise DataError(f"A regression needs a location-scale family, and {dist!r} is not one.")
    if isinstance(source, str) and isinstance(table, Recorded):
        from coverset.fits.regression.readings import arguments_of

        if failed is not None or count is not None:
            raise DataError("A reading has its own status and counts: name them in read().")
        reading, _, end = unpacked(table, None, None, end, censoring)
        rounding = reading.rounding(rounding)
        (source, table, failed), count = arguments_of(source, reading), reading.repeats
        entry = reading.entry if entry is None else entry
    beside = {"failed": failed, "count": count, "end": end, "entry": entry}
    of_lives = [*beside.values(), schedule]
    if counted and (
        (censoring, rounding) != ("auto", "auto") or any(v is not None for v in of_lives)
    ):
        raise DataError(
            f"A {dist} regression has no censoring, rounding or count=: give each row's count as "
            "the response, with trials= or exposure=."
        )
    if not counted and any(one is not None for one in (trials, exposure, link)):
        raise DataError("trials=, exposure= and link= need dist='binomial' or 'poisson'.")
    beside |= {"trials": trials, "exposure": exposure}
    named = {key: name for key, name in beside.items() if isinstance(name, str)}
    if isinstance(source, str):
        from coverset.fits.regression.formula import from_formula
        from coverset.fits.regression.readings import refuse_unused, refuse_unused_size

        if not is_frame(table):
            raise DataError("A formula needs a pandas or polars frame, or a dict of columns.")
        text = source
        with pointing_to_read():
            source, matrix, terms = from_formula(text, table, named.values())
        if counted and trials is None and exposure is None:
            refuse_unused_size(text, table, "trials" if name == "binomial" else "exposure")
        if not isinstance(table, Renamed):
            unmarked = failed is None and not (counted or isinstance(source, Between))
            refuse_unused(text, table, named.values(), failed=unmarked, count=count is None)
        beside |= {key: checked_column(column(table, name), name) for key, name in named.items()}
    elif named:
        raise DataError(f"Without a formula, give {'= and '.join(named)}= as values, not by name.")
    else:
        terms = MatrixTerms.of(table)
        matrix = terms.matrix
    if counted:
        given = beside | {"link": link, "method": method, "rng": rng}
        known = _known(LINE, terms, fixed)[0]
        return count_regression(str(name), source, matrix, terms, known, given)
    if hasattr(source, "num_censored"):
        raise DataError("CensoredData does not keep its rows in order: use between() or failed=.")
    source, failed, end = unpacked(
        source, beside["failed"], beside["count"], beside["end"], censoring
    )
    sample = checked_sample(
        source,
        failed=failed,
        count=beside["count"],
        positive=family.log,
        zeros=rounding in TO_ZERO,
        entry=beside["entry"],
    )
    if len(sample.lower) != len(matrix):
        raise DataError(
            f"The lengths differ: y has {len(sample.lower)} rows and X has {len(matrix)}."
        )
    refuse_binary(sample, suspected=family.name == "logistic")
    if dist is None and (terms.has_arrhenius or sample.units(sample.suspended)):
        sign = "an Arrhenius term" if terms.has_arrhenius else "suspensions"
        raise DataError(
            f"A regression with {sign} needs its family. Lives usually take dist='weibull' or "
            "dist='lognormal'. With dist='normal', the response itself is linear in the terms."
        )
    if family.scale in terms.names:
        raise DataError(
            f"{family.scale!r} names both a covariate and a parameter of this family: rename the "
            f"column, or write I({family.scale}) in the formula."
        )
    design = with_entry(sample, regression_design(sample, matrix, censoring, end, schedule))
    sample, design = as_declared(sample, design, rounding, positive=family.log)
    coefficients, scale = _known(family, terms, fixed)
    model = LinearModel.of(family, sample, design, matrix, coefficients, scale, arguments.seed(rng))
    return RegressionFit._of(kind, model, terms, method)


def _known(
    family: LocationScale, terms: Terms, fixed: Mapping[Any, float] | None
) -> tuple[dict[int, float], float | None]:
    """Check ``fixed=``, and split it into coefficients by column and σ."""
    if not isinstance(fixed, Mapping):
        return {}, family.known(fixed).scale
    coefficients = {}
    for name, given in fixed.items():
        if name == family.scale:
            continue
        index, value = column_of(terms, name), arguments.numbers(given, f"fixed[{name!r}]")
        if index is None:
            raise DataError(
                unknown(name, [*terms.names, *filter(None, [family.scale])], "parameter")
            )
        if value.ndim:
            raise DataError(f"fixed[{name!r}] is {given!r}: give one number.")
        coefficients[index] = float(value)
    scale = {name: value for name, value in fixed.items() if name == family.scale}
    return coefficients, family.known(scale).scale
