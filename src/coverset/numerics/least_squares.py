"""Weighted least squares that finds the rank, with memory in proportion to the matrix."""

from typing import NamedTuple

import numpy as np

from coverset.numerics.arrays import Array, blocks

_EPSILON = np.finfo(float).eps
#: Up to this condition number of the scaled columns, their Gram matrix gives 12 digits.
_MILD = 50.0
#: Elements above which the Gram matrix is worth trying first.
_LARGE = 20_000


class LeastSquares(NamedTuple):
    """A solution for a matrix of p columns and rank r."""

    coefficients: Array
    """Shape (p,). Where r < p, it is one of many."""
    rss: float
    rounding: float
    """The `rss` that rounding alone can leave."""
    whitening: Array
    """Shape (p, r): the columns of ``matrix @ whitening`` are orthonormal under the weights."""
    norms: Array
    """Shape (p,): the lengths of the columns."""
    null: Array
    """Shape (p, p − r): the null space of the matrix with its columns scaled to length 1."""
    condition: float

    def outside(self, rows: Array) -> Array:
        """Which of `rows`, shape (P, p), are not in the row space of the matrix."""
        if not self.null.size:
            return np.zeros(len(rows), dtype=bool)
        scaled = rows / self.norms
        allowed = (1e-11 + 100 * _EPSILON * self.condition) * np.abs(scaled).max(axis=1)
        return np.abs(scaled @ self.null).max(axis=1) > allowed


def least_squares(matrix: Array, y: Array, weight: Array | None = None) -> LeastSquares:
    """Minimise ``Σ weight * (y - matrix @ coefficients)**2``."""
    if weight is not None:
        root = np.sqrt(weight)
        matrix, y = matrix * root[:, None], y * root
    triangle, target = _by_gram(matrix, y) or _by_reflections(matrix, y)
    norms = np.hypot.reduce(triangle, axis=0, initial=0.0)
    norms[norms == 0] = 1.0
    left, values, right = np.linalg.svd(triangle / norms)
    floor = 4 * _EPSILON * (len(norms) + len(y) ** 0.5) * values[0]
    rank = np.count_nonzero(values > floor)
    whitening = right[:rank].T / values[:rank] / norms[:, None]
    coefficients = whitening @ (target @ left[:, :rank])
    # One step of refinement. For small problems, long floats keep what cancellation would lose.
    kind = float if matrix.size > _LARGE else np.longdouble
    residuals = y - matrix @ coefficients.astype(kind)
    step = (residuals @ matrix).astype(float) @ whitening
    rss = max(float(residuals @ residuals - step @ step), 0.0)
    coefficients += whitening @ step
    rounding = float(4 * _EPSILON * (np.abs(coefficients) @ norms)) ** 2
    condition = values[0] / values[rank - 1] if rank else 1.0
    if rank == len(norms):
        # Singular vectors have arbitrary signs, which change with the order of the rows. The
        # symmetric square root does not, and so neither does a simulation in its coordinates.
        whitening = whitening @ right
    return LeastSquares(coefficients, rss, rounding, whitening, norms, right[rank:].T, condition)


def _by_gram(matrix: Array, y: Array) -> tuple[Array, Array] | None:
    """R and Qᵀy from Cholesky's factor, if the matrix is large and well conditioned."""
    if matrix.size <= _LARGE:
        return None
    with np.errstate(all="ignore"):
        gram = matrix.T @ matrix
        norms = np.sqrt(gram.diagonal())
        scaled = gram / norms / norms[:, None]
    if not np.isfinite(scaled).all():
        return None
    values = np.linalg.eigvalsh(scaled)
    if values[0] * _MILD**2 < values[-1]:
        return None
    lower = np.linalg.cholesky(scaled)
    return lower.T * norms, np.linalg.solve(lower, y @ matrix / norms)


def _by_reflections(matrix: Array, y: Array) -> tuple[Array, Array]:
    """R and Qᵀy by Householder's method, on blocks of rows that fit in the cache."""
    p = matrix.shape[1]
    parts = [
        _triangle(np.concatenate([matrix[rows], y[rows, None]], axis=1))
        for rows in blocks(len(y), p + 1, max(1 << 15, 8 * (p + 1) ** 2))
    ]
    triangle = parts[0] if len(parts) == 1 else _triangle(np.concatenate(parts))
    return triangle[:p, :p], triangle[:p, p]


def _triangle(matrix: Array) -> Array:
    """R of the QR decomposition. NumPy's own mask costs a small fit a tenth of its time."""
    packed = np.linalg.qr(matrix, "raw")[0].T[: matrix.shape[1]]
    order = np.arange(matrix.shape[1])
    return np.where(order[: len(packed), None] <= order, packed, 0.0)
