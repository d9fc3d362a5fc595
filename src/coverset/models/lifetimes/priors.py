"""From a model of lifetimes and its priors to their posterior, which must be proper."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from coverset.core.transform import Transform
from coverset.data.blocks import Rows
from coverset.data.standardised import Problem
from coverset.engines.hpd.scipy_laws import Distribution
from coverset.engines.posterior.engine import proper
from coverset.engines.posterior.priors import Prior
from coverset.laws.family import LocationScale
from coverset.models.lifetimes.model import Lifetimes
from coverset.models.lifetimes.noise import Noise
from coverset.models.lifetimes.posterior import LifeLaws
from coverset.models.regression.linear import LinearModel
from coverset.numerics.arrays import Array
from coverset.numerics.log_quadrature import DivergentError

#: The rows of one cell above which condensing pays.
_MANY = 300


def sample_laws(model: Lifetimes, laws: Mapping[Any, Distribution]) -> LifeLaws:
    """The posterior of one sample, under the priors `laws` by name."""
    name = model.problem.family.location
    location = [Prior(name, laws.get(name), model.parameter(name).transform)] * model.problem.p
    return _posterior(model, laws, location, np.eye(model.problem.p), {})


def regression_laws(
    model: Lifetimes, linear: LinearModel, names: Sequence[Any], laws: Mapping[Any, Distribution]
) -> LifeLaws:
    """The posterior of a regression whose columns have these `names`."""
    informed = [name for name in names if name in laws]
    # The working coefficients are those with a prior, and then what is left of β.
    shifts, rows = linear.standardised(np.eye(len(names)))
    chosen = [names.index(name) for name in informed]
    shift, c = shifts[chosen], rows[chosen]
    length = np.sqrt(np.vecdot(c, c))
    rest = np.linalg.qr(c.T, mode="complete")[0].T[len(c) :]
    # Either direction would do. A fixed one keeps rounding from flipping the sampled points.
    rest[rest.sum(axis=1) > 0] *= -1
    basis = np.vstack([c / length[:, None], rest])
    coefficients = [
        Prior(name, laws[name], Transform(shift=origin, stretch=linear.spread * size))
        for name, origin, size in zip(informed, shift.tolist(), length.tolist(), strict=True)
    ]
    coefficients += [Prior(None, None, Transform())] * (linear.rank - len(informed))
    free = (i for i, name in enumerate(names) if i not in linear.fixed and name not in laws)
    return _posterior(model, laws, coefficients, basis, {names[i]: rows[i] for i in free})


def _posterior(
    model: Lifetimes,
    laws: Mapping[Any, Distribution],
    coefficients: list[Prior],
    basis: Array,
    rotated: Mapping[str, Array],
) -> LifeLaws:
    """`coefficients` are the priors of ``basis @ β``.

    If `basis` mixes the coefficients that have no prior, `rotated` gives each one's row in β.
    """
    problem, family, spread = model.problem, model.problem.family, model.problem.spread.item()
    scale = None
    if not problem.known_scale:
        scale = Prior(family.scale, laws.get(family.scale), family.scale_transform(spread))
    priors = filter(None, [scale, *coefficients])
    flat = [*(p.name for p in priors if p.law is None and p.name is not None), *rotated]
    with proper(flat):
        _refuse_improper(model, scale, coefficients, basis, rotated)
        rows = _condensed(model, scale)
        shortcut = model.conditional_posterior(rows, scale, coefficients, basis)
        noise, start = Noise(family, rows, spread), partial(_start, model)
        found = LifeLaws(problem, noise, scale, coefficients, basis, start, shortcut)
        if shortcut is None:
            # An improper posterior must be an error now, and not at the first question.
            _ = found.joint
    return found


def _located(problem: Problem) -> float:
    """The units that are bounded on both sides."""
    rows = problem.rows
    return float(sum(block.weight.sum() for block in (rows.observed, rows.bracketed) if block))


def _refuse_improper(
    model: Lifetimes,
    scale: Prior | None,
    coefficients: list[Prior],
    basis: Array,
    rotated: Mapping[str, Array],
) -> None:
    """Refuse a likelihood that does not vanish as σ goes to 0 or ∞, if σ has no prior to help."""
    problem = model.problem
    flat = sum(prior.law is None for prior in coefficients)
    if scale is not None and scale.law is None:
        # Given survival until entry, a flat law can fit as a power law does, whatever σ is.
        if problem.delayed:
            raise DivergentError
        # At a large σ each located unit gives a factor 1/σ, and each flat prior takes one away.
        if _located(problem) <= flat:
            raise DivergentError
        if not problem.design.pivotal or _located(problem) <= problem.p:
            found = model.maximum
            if found.value[0] == np.inf or not (problem.rows.observed or found.attained[0]):
                raise DivergentError
    if flat and problem.p > 1 and not problem.design.pivotal:
        # A group with no failure, say, leaves the likelihood level in some direction.
        free = np.linalg.inv(basis).T[[prior.law is None for prior in coefficients]]
        found = model.maximum
        information = free @ found.information[0, : problem.p, : problem.p] @ free.T
        values, directions = np.linalg.eigh(information)
        if found.value[0] < np.inf and values[0] < 1e-9:
            level = np.linalg.qr(free.T @ directions[:, values < 1e-9])[0]
            norm = np.linalg.norm
            with proper([name for name, c in rotated.items() if norm(c @ level) > 1e-4 * norm(c)]):
                raise DivergentError


def _start(model: Lifetimes) -> tuple[Array, float]:
    """The maximum likelihood β and u, if they exist."""
    if not model.attained[0]:
        return np.zeros(model.problem.p), 0.0
    x = model.natural(model.free.theta)[0]
    return (x, 0.0) if model.problem.known_scale else (x[1:], float(x[0]))


def _condensed(model: Lifetimes, scale: Prior | None) -> Rows:
    """The rows, with many observed or suspended values as a few weighted ones."""
    problem, rows = model.problem, model.problem.rows
    if not isinstance(problem.family, LocationScale):
        return model.likelihood.rows
    if (
        not problem.one_cell
        or problem.delayed
        or rows.failures[0] < _MANY
        or max(len(b.x) for b in rows.blocks) < _MANY
    ):
        return rows
    law, u = problem.law, _start(model)[1]
    if scale is not None:
        u = min(u, scale.support.high, np.fmin(scale.typical(np.array([0.999]))[0], u))
    width = np.exp(u) * float(law.isf(0.25) - law.ppf(0.25)) / 16

    return rows.condensed(width)
