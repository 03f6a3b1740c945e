"""PCCA+ (Röblitz & Weber, Adv. Data Anal. Classif. 7, 147): memberships χ = X A of slow eigenvectors X."""

import numpy as np
from scipy.optimize import minimize

from slowmodes.arrays import Array

_MOST_REFINED = 20  # states. Nelder-Mead has k² unknowns and k⁴ memory.
_MOST_TRIALS = 10_000


def pcca(slow: Array) -> Array:
    """(cells, n) memberships, from the n − 1 slowest eigenvectors at zero mean and unit variance."""
    k = slow.shape[1]
    rows = np.ascontiguousarray(slow.T)
    # Each column of X A has its least value at 0, and each row sums to 1, so k × k entries of A are free.
    closure = np.vstack([-np.ones(k), np.eye(k)])

    def feasible(free: Array) -> tuple[Array, Array]:
        """Aᵀ without its first column, and that column, both up to one factor."""
        slopes = closure @ free.reshape(k, k)
        return slopes, -(slopes @ rows).min(axis=1)

    def fuzziness(free: Array) -> float:
        """n − Σ_j ⟨χ_j, χ_j⟩ / ⟨χ_j, 1⟩, which is 0 for crisp sets, less the constant n − 1."""
        slopes, offsets = feasible(free)
        return -((slopes * slopes).sum(axis=1) / offsets).sum() / offsets.sum()

    free = np.linalg.inv(np.column_stack([np.ones(k + 1), slow[_vertices(slow)]]))[1:, 1:].T.ravel()
    if 1 < k < _MOST_REFINED:  # two states leave nothing to choose
        with np.errstate(divide="ignore", invalid="ignore"):
            options = {"maxfev": min(200 * k * k, _MOST_TRIALS)}
            free = minimize(fuzziness, free, method="Nelder-Mead", options=options).x
    slopes, offsets = feasible(free)
    return np.maximum(slow @ slopes.T + offsets, 0) / offsets.sum()


def _vertices(slow: Array) -> list[int]:
    """The inner simplex (Deuflhard & Weber): each vertex is the farthest from the span of those before."""
    chosen = [int(np.linalg.norm(slow, axis=1).argmax())]
    rest = slow - slow[chosen[0]]
    for _ in range(slow.shape[1]):
        distances = np.linalg.norm(rest, axis=1)
        chosen.append(int(distances.argmax()))
        direction = rest[chosen[-1]] / distances.max()
        rest -= np.outer(rest @ direction, direction)
    return chosen
