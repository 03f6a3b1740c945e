"""From moments to slow components: the eigenproblem C v = λ Σ v."""

import numpy as np
from scipy import linalg

from slowmodes.arrays import Array, signs
from slowmodes.errors import InputError
from slowmodes.tica.moments import Moments

# The share of a column's variance that must be its own. Less is the rounding of float32 input.
_RANK_CUT = 1e-11


def independent_columns(moments: Moments) -> Array:
    """The columns that are neither constant nor combinations of others, in their order.

    The cut is made on the correlation matrix, so that a column's unit never changes the answer.
    """
    covariance = moments.covariance
    variance = np.diag(covariance)
    varying = np.flatnonzero(variance > 1e-13 * np.abs(np.diag(moments.squares)) / moments.divisor)
    if not len(varying):
        raise InputError("Every column is constant, so there is no process to find.")
    scale = variance[varying] ** -0.5
    correlation = _square(covariance, varying) * scale * scale[:, None]
    # The tilt makes the first of two equal columns the one that is kept.
    np.fill_diagonal(correlation, 1 + 1e-12 * np.arange(len(varying), 0, -1) / len(varying))
    _, order, rank, _ = linalg.lapack.dpstrf(correlation, tol=_RANK_CUT)
    return np.sort(varying[order[:rank] - 1])


def slow_components(moments: Moments, n: int | None = None) -> tuple[Array, Array]:
    """The `n` largest λ, and their vectors as columns with vᵀΣv = 1.

    Each is signed to correlate positively with the column that it follows most closely.
    """
    keep = independent_columns(moments)
    covariance = _square(moments.covariance, keep)
    scale = np.diag(covariance) ** -0.5
    units = scale * scale[:, None]
    correlation = covariance * units
    some = [0, n - 1] if n is not None and 4 * n < len(keep) else None
    # (Σ − C) v = (1 − λ) Σ v
    rates, found = linalg.eigh(_square(moments.decay, keep) * units, correlation, subset_by_index=some)
    rates, found = rates[:n], found[:, :n]
    loadings = correlation @ found
    found *= signs(loadings)
    vectors = np.zeros((len(moments.total), len(rates)))
    vectors[keep] = found * scale[:, None]
    return 1 - np.clip(rates, 0, 2), vectors


def whitener(covariance: Array, cut: float = 1e-10) -> Array:
    """Columns that make `covariance` the identity, without the directions in which it vanishes."""
    variances, directions = np.linalg.eigh(covariance)
    keep = variances > cut * max(variances[-1], 0)
    return directions[:, keep] / np.sqrt(variances[keep])


def _square(matrix: Array, keep: Array) -> Array:
    return matrix if len(keep) == len(matrix) else matrix[np.ix_(keep, keep)]
