"""`fit`: one sample, a batch of samples, groups, or failure modes."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack, overload

from coverset.core.arguments import DEFAULT_SEED, Seed
from coverset.errors import DataError
from coverset.fits.one_sample import fit_sample
from coverset.fits.sample import SampleFit

if TYPE_CHECKING:
    from coverset.fits.batches import BatchFit
    from coverset.fits.comparison import GroupFits
    from coverset.fits.general import GeneralFit
    from coverset.fits.modes import ModesFit
    from coverset.fits.nonparametric import NonparametricFit


class _Options(TypedDict, total=False):
    failed: Any
    count: Any
    fixed: Mapping[Any, Any] | None
    censoring: str
    end: Any
    schedule: Any
    rounding: str
    method: str
    axis: int | None
    rng: Seed
    entry: Any


@overload
def fit(
    data: Any,
    dist: Any,
    *,
    by: Any,
    mode: Any = None,
    common_shape: bool = False,
    defective: bool = False,
    batch: Any = None,
    **options: Unpack[_Options],
) -> "GroupFits": ...
@overload
def fit(data: Any, dist: Any, *, mode: Any, **options: Unpack[_Options]) -> "ModesFit": ...
@overload
def fit(data: Any, dist: Any, *, batch: Any, **options: Unpack[_Options]) -> "BatchFit": ...
@overload
def fit(
    data: Any, dist: Any, *, defective: Literal[True], **options: Unpack[_Options]
) -> "GeneralFit": ...
@overload
def fit(
    data: Any, dist: Literal["gev", "weibull3"], **options: Unpack[_Options]
) -> "GeneralFit": ...
@overload
def fit(
    data: Any, dist: Literal["nonparametric"], **options: Unpack[_Options]
) -> "NonparametricFit": ...
@overload
def fit(data: Any, dist: object, **options: Unpack[_Options]) -> SampleFit: ...


def fit(
    data: Any,
    dist: Any,
    *,
    failed: Any = None,
    count: Any = None,
    fixed: Mapping[Any, Any] | None = None,
    censoring: str = "auto",
    end: Any = None,
    schedule: Any = None,
    rounding: str = "auto",
    method: str = "auto",
    axis: int | None = None,
    rng: Seed = DEFAULT_SEED,
    by: Any = None,
    common_shape: bool = False,
    mode: Any = None,
    entry: Any = None,
    defective: bool = False,
    batch: Any = None,
) -> "SampleFit | NonparametricFit | GroupFits | ModesFit | GeneralFit | BatchFit":
    """Fit one sample of independent units, a batch of samples, groups, or failure modes.

    Bounds are exact for complete and Type-II data, conservative when the censoring times were
    planned, and otherwise labelled approximate.

    Parameters
    ----------
    data
        A 1-D array-like, a ``scipy.stats.CensoredData``, `between` of lower and upper ends, or
        what `coverset.read` gives. Text such as ``"<0.5"`` or ``"500+"`` is read as in a file.
    dist
        ``"weibull"``, ``"lognormal"``, ``"loglogistic"``, ``"exponential"``, ``"gamma"``,
        ``"normal"``, ``"logistic"``, ``"gumbel"``, ``"gev"``, ``"weibull3"`` (with a threshold) or
        ``"nonparametric"``. Or a continuous SciPy family, such as ``stats.invgauss``. Or a smooth
        SciPy law on the whole line, such as ``stats.t(5)``, for its location and scale.
    failed
        For each row, true for a failure and false for a suspension, or a word such as ``"F"``.
    count
        For each row, the number of units that it stands for.
    fixed
        Known parameters, such as ``{"shape": 2}``.
    censoring
        The stopping rule: ``"type2"`` (at failures, progressive included), ``"type1"`` (at a
        time) or ``"random"``. ``"auto"`` infers only what is safe.
    end
        The planned end time, one for all or one for each row.
    schedule
        The inspection times of interval data.
    rounding
        How the values were rounded: to the ``"nearest"`` step, ``"up"`` as at inspections, or
        ``"down"`` as whole days are. Each value then stands for its interval. ``"none"`` takes
        them as given. So does ``"auto"``, unless ties show a grid that is coarse enough to move a
        bound: then measurements count as rounded to the nearest step, and the bounds of a positive
        family hold whichever way its values were rounded.
    method
        ``"auto"`` for the strongest guarantee; ``"wald"`` or ``"likelihood"`` for the
        large-sample answers of other tools.
    axis
        For a batch, the axis of the 2-D `data` along which each sample runs.
    rng
        The seed of any simulation.
    by
        A label for each row, or with a reading the name of a column. Each group is then fitted by
        itself, and the result maps the labels to the fits.
    common_shape
        With `by`, assume that the groups have one shape, or one spread.
    mode
        The failure mode of each row, or with a reading the name of a column. A suspension's label
        is ignored, and may be missing. `dist` may then map each mode to a family, which also keeps
        a mode that no unit failed of. `fixed` may name one mode's parameter, as ``"wear: shape"``.
    entry
        For delayed entry (left truncation), the age from which each row was watched. Units that
        failed before that would not be in the data. Bounds are then approximate.
    defective
        Only a share of the units can fail, and those follow `dist`.
    batch
        The batch of each normal or lognormal value, or with a reading the name of a column. Batches
        then differ at random, and the quantities are those of a unit from a new batch.

    Returns
    -------
    Fit
        Index it by a parameter's name, or ask for ``quantile``, ``survival``, ``mean``, ``future``,
        ``tolerance`` and the like. Each result states its guarantee. With `by` it is a mapping
        to fits, and with `mode` the whole unit's fit, which has ``modes`` and ``without``.

    Raises
    ------
    DataError
        If a value is missing or outside the family's range, if the lengths differ, or if the
        declared design contradicts the data.

    Examples
    --------
    Twenty units, stopped at the fifth failure:

    >>> hours = [312.4, 487.1, 603.9, 688.2, 790.6, 790.6]
    >>> life = fit(hours, "weibull", failed=[1, 1, 1, 1, 1, 0], count=[1, 1, 1, 1, 1, 15])
    >>> life.description
    '5 failed, 15 suspended; stopped at the 5th failure (inferred)'
    >>> print(life.quantile(0.10).interval().guarantee)
    exact
    """
    if by is None and mode is None and batch is None and not (common_shape or type(entry) is str):
        design = fixed, censoring, end, schedule, rounding
        return fit_sample(data, dist, failed, count, *design, method, axis, rng, entry, defective)
    from coverset.fits.group_data import labelled_fit

    if axis is not None:
        raise DataError(
            "by=, mode= and batch= label the rows of one sample: they cannot go with axis=."
        )
    if common_shape and by is None:
        raise DataError("common_shape= is for groups: give by=.")
    rows = {"failed": failed, "count": count, "end": end, "mode": mode}
    rows |= {"entry": entry, "batch": batch}
    rules = {"censoring": censoring, "schedule": schedule, "rounding": rounding}
    settings = {"dist": dist, "fixed": fixed, "method": method, "rng": rng}
    settings |= {"defective": True} if defective else {}
    return labelled_fit(data, by, common_shape, settings | rows | rules)
