"""Functions of a location-scale model's parameters that are one of its own questions in disguise.

A capability index ``(limit − μ) / 3σ`` is a survival probability on another scale, ``μ + 3σ`` is a
quantile, and an acceleration factor is a contrast of the coefficients. So each has their guarantee.
"""

from functools import partial

import numpy as np

from coverset.core import questions
from coverset.core.model import Map
from coverset.data.standardised import Problem
from coverset.numerics.arrays import Array
from coverset.numerics.single_index import on_line, scattered, single_index


def _of_columns(function: Map, theta: Array) -> Array:
    return function(theta.T)


def _of_location_and_scale(function: Map, x: Array) -> Array:
    return function(np.vstack([x[:-1], np.ones(x.shape[1])]).T / x[-1:].T)


def _of_spread(function: Map, p: int, values: Array) -> Array:
    """`function` at each value of log σ."""
    s = np.exp(-np.clip(values.reshape(-1, 1), -700, 700))
    return function(np.hstack([np.zeros((len(s), p)), s])).reshape(values.shape)


def reduced(problem: Problem, function: Map) -> tuple[questions.Question, Map] | None:
    """As `Model.reduced`."""
    p, spread = problem.p, not problem.known_scale
    centre, movable = np.append(np.zeros(p), np.ones(int(spread))), np.arange(p + spread) < p
    tried = np.where(movable[:, None], scattered(p + spread), np.exp(scattered(p + spread) / 4))
    of_plane, of_pencil = partial(_of_columns, function), partial(_of_location_and_scale, function)
    # In (β, σ) a quantile is linear, and in θ = (β/σ, 1/σ) a standardised time is.
    for form in (of_pencil, of_plane)[not spread :]:
        if not (found := single_index(form, centre, tried, movable)):
            continue
        weights, way = found
        if not weights[:p].any():
            return questions.Shape(), partial(_of_spread, function, p)
        size = weights[0] if p == 1 else np.linalg.norm(weights[:p])
        c, last, way = weights[None, :p] / size, weights[p:].sum(keepdims=True) / size, way * size
        if form is of_plane and spread:
            line = partial(on_line, of_plane, centre - last * way, -way)
            return questions.Survival(c, -last[None]), line
        return questions.Quantile(c, last), partial(on_line, of_plane, centre - last * way, way)
    return None
