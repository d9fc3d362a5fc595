"""`power_law`: the failures of repairable systems (the Crow-AMSAA model)."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from coverset.core import arguments
from coverset.core.arguments import DEFAULT_SEED, Seed
from coverset.core.fit import Check
from coverset.core.quantity import Quantity
from coverset.data.design import ordinal
from coverset.data.recorded import Recorded
from coverset.data.rounding import ROUNDING
from coverset.data.systems import Systems, checked_systems
from coverset.errors import DataError
from coverset.fits.base import ModelFit
from coverset.fits.given import pointing_to_read
from coverset.fits.repairs import RepairVerbs
from coverset.models.power_law.model import PowerLaw

if TYPE_CHECKING:
    from coverset.fits.posteriors import PowerLawPosterior

_INFERRED = (
    "An end that equals the last failure was taken as a stop at that failure. If it was planned, "
    "declare censoring='type1'."
)


@dataclass(frozen=True, eq=False, repr=False)
class PowerLawFit(RepairVerbs[Quantity], ModelFit):
    """Systems that each expect ``lambda * t**shape`` failures by age t. See `power_law`.

    Examples
    --------
    >>> import coverset as cs
    >>> growth = cs.power_law([4, 11, 38, 60, 149, 210, 395, 520])
    >>> growth.description
    '8 failures of 1 system; stopped at the 8th failure (inferred)'
    """

    model: PowerLaw

    @property
    def _remarks(self) -> tuple[str, ...]:
        return (_INFERRED,) * self.data.tied

    def check(self) -> Check:
        """Test the power law (Cramér–von Mises). A guarantee holds only if the model does.

        Returns
        -------
        Check
            The statistic and its p-value, from a simulated null law.

        Examples
        --------
        >>> import coverset as cs
        >>> growth = cs.power_law([4, 11, 38, 60, 149, 210, 395, 520])
        >>> growth.check().pvalue > 0.05
        True
        """
        from coverset.models.power_law.goodness import check_ages

        data = self.data
        ages = np.sort(np.log(data.ends[data.owner] / data.times))
        return check_ages(ages[self.model.process.stopped :], self.model.seed)

    def posterior(self, prior: Any = None) -> "PowerLawPosterior":
        """The posterior of the parameters, with the verbs of this fit.

        The default is the invariant prior, ``1 / (lambda * shape**2)``.

        Parameters
        ----------
        prior
            A mapping from the names of parameters to continuous SciPy laws, which are taken as
            independent.

        Returns
        -------
        PowerLawPosterior
            Its sets hold their level of posterior probability, which is not coverage.

        Raises
        ------
        DataError
            If the prior names no free parameter, or if the posterior is improper.

        Examples
        --------
        >>> import coverset as cs
        >>> growth = cs.power_law([4, 11, 38, 60, 149, 210, 395, 520])
        >>> print(growth.posterior()["shape"].guarantee)
        posterior
        """
        from coverset.fits.posteriors import PowerLawPosterior

        return PowerLawPosterior._of(self, self.model, prior)

    def replicate(self, rng: np.random.Generator) -> Self:
        data, process = self.data, self.model.process
        b, s = process.estimate
        if not np.isfinite(s):
            raise DataError("There are too few failures to fit a law to draw new data from.")
        mean, stopped = np.exp(b + s * process.ends), data.at_failure
        counts = np.where(stopped, data.counts, rng.poisson(mean))
        last = (rng.standard_gamma(np.maximum(counts, 1)) / np.exp(b)) ** (1 / s) * data.latest
        ends, owner = np.where(stopped, last, data.ends), np.arange(len(counts)).repeat(counts)
        times = ends[owner] * (1 - rng.random(len(owner))) ** (1 / s)
        times[counts.cumsum()[stopped] - 1] = ends[stopped]
        new = Systems(times, owner, data.systems, ends, counts, stopped, True, False)
        return replace(self, model=PowerLaw(new, self.model.seed))

    @property
    def title(self) -> str:
        return "Power-law fit"

    @property
    def description(self) -> str:
        failures, systems, stopped = (
            len(self.data.times),
            len(self.data.systems),
            self.model.process.stopped,
        )
        rule = f"{stopped:,} stopped at a failure and {systems - stopped:,} at a time"
        if self.model.process.common_end:
            rule = f"stopped at {self.data.latest:.15g}"
        elif stopped in (0, systems):
            rule = "each stopped at its last failure" if stopped else "stopped at their own times"
            rule = rule if systems > 1 else f"stopped at the {ordinal(failures)} failure"
        return (
            f"{failures:,} failure{'s' * (failures != 1)} of {systems:,} system"
            f"{'s' * (systems != 1)}; {rule} ({'declared' if self.data.declared else 'inferred'})"
        )

    def facts(self) -> dict[str, Any]:
        design = {0: "type1", len(self.data.systems): "type2"}.get(
            self.model.process.stopped, "mixed"
        )
        counted = {
            "failed": len(self.data.times),
            "systems": len(self.data.systems),
            "end": self.data.latest,
        }
        return counted | {"design": design, "declared": self.data.declared}


def power_law(
    times: Any,
    *,
    end: Any = None,
    system: Any = None,
    gaps: bool | None = None,
    censoring: str = "auto",
    rounding: str = "auto",
    method: str = "auto",
    rng: Seed = DEFAULT_SEED,
) -> PowerLawFit:
    """Fit repairable systems that each expect ``lambda * t**shape`` failures by age t.

    The failures must form a Poisson process: a repair leaves a system as it was just before. The
    shape is exact under every design. So are lambda, the expected count, the current MTBF and the
    next failures if each system was stopped at a failure. Other parameters are conservative.

    Parameters
    ----------
    times
        The system's age at each failure, or what `coverset.read` gives. A reading's suspended rows
        are the ends of their systems, and `end` and `system` may name its columns.
    end
        The age at which observation ended; None if that was at the last failure. For several
        systems, a mapping from each to its end, which includes those with no failures.
    system
        For each failure, the name of its system.
    gaps
        True if `times` are the times between failures, in the order in which they came. False if
        they are ages, which must be said when they are in no order within a system. `end` is an
        age either way.
    censoring
        ``"auto"`` takes an end that equals the last failure as a stop at that failure.
        ``"type1"`` declares that every end was planned, and ``"type2"`` that none was.
    rounding
        How the ages were rounded, as in `fit`. Where that matters, bounds are approximate.
    method
        ``"auto"`` for the strongest guarantee; ``"wald"`` or ``"likelihood"`` for the
        large-sample answers of other tools.
    rng
        The seed of any simulation.

    Returns
    -------
    PowerLawFit
        Index it by ``"shape"`` or ``"lambda"``, or ask for ``mtbf``, ``intensity``,
        ``expected_count``, ``future`` and the like.

    Raises
    ------
    DataError
        If an age is not positive or lies past its system's end, or if it is unclear whether the
        times are ages or gaps.

    Examples
    --------
    >>> growth = power_law([4, 11, 38, 60, 149, 210, 395, 520])
    >>> low, high = growth["shape"].interval(0.90)
    >>> round(low, 3), round(high, 3), str(growth.mtbf().guarantee)
    (0.206, 0.743, 'exact')
    """
    arguments.choice(rounding, ROUNDING, "rounding")
    if isinstance(times, Recorded):
        from coverset.files.reading import Reading
        from coverset.files.repairs import histories_of

        assert isinstance(times, Reading)
        if times.entry is not None:
            raise DataError("Every system is taken to be watched from age 0: leave out entry=.")
        failures, system, end = histories_of(times, system, end, gaps)
        if "stop" in times.roles:
            arguments.refuse(np.array(bool(gaps)), True, "gaps", "dates give ages, and no gaps.")
            gaps = False
        times, rounding = times.lower[failures], times.rounding(rounding)
    with pointing_to_read():
        systems = checked_systems(times, end, system, censoring, gaps)
    return PowerLawFit(PowerLaw(systems, arguments.seed(rng), rounding), method).using(method)
