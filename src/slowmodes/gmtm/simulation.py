"""Drawing from a GMTM. Everything rests on γ_i π = Σ_j H_ij N(μ_(i,j), Σ_(i,j)), by (E1) to (E3)."""

import numpy as np
from numba import njit

from slowmodes.arrays import Array
from slowmodes.gmtm.flux import Parameters


def equilibrium(at: Parameters, n: int, rng: np.random.Generator) -> Array:
    overlap = at.balance[1].ravel()
    points = _draw(at, rng.multinomial(n, overlap / overlap.sum()), rng)
    return rng.permutation(points)


def stratified(at: Parameters, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """About `n` weighted points that stand for π, with many more on rare Gaussians and barriers."""
    overlap, f = at.balance[1], at.populations
    share = np.sqrt(overlap / np.sqrt(np.outer(f, f)))
    counts = np.round(n * share / share.sum()).astype(int) + np.eye(len(f), dtype=int)
    points = _draw(at, counts.ravel(), rng)
    gamma = at.evaluate(points)[0]
    # The points have density Σ_ij counts_ij N_(i,j) = π γᵀ (counts / H) γ.
    weights = 1 / np.einsum("it,it->t", gamma, (counts / np.maximum(overlap, 1e-300)) @ gamma)
    return points, weights / weights.sum()


def simulate(at: Parameters, first: Array, n_frames: int, rng: np.random.Generator) -> Array:
    """(runs, frames, d). From x, draw I by γ(x), then J by F_IJ / f_I, then y from γ_J π / f_J."""
    m = len(at.flux)
    means, factors = at.gaussians.product(*np.divmod(np.arange(m * m), m))
    runs = np.empty((len(first), n_frames, first.shape[1]))
    runs[:, 0] = first
    inverses, peaks = np.linalg.inv(at.gaussians.factors), at.balance[0] - at.gaussians.log_determinants / 2
    basis = np.array(at.gaussians.means), inverses, peaks
    _walk(runs, rng, *basis, at.flux.cumsum(axis=1), at.balance[1].cumsum(axis=1), means, factors)
    return runs


def _draw(at: Parameters, counts: Array, rng: np.random.Generator) -> Array:
    """counts[i·m + j] points from each Gaussian (i, j)."""
    pairs = np.flatnonzero(counts)
    each = zip(counts[pairs], *at.gaussians.product(*np.divmod(pairs, len(at.flux))), strict=True)
    return np.concatenate([mean + rng.standard_normal((n, len(mean))) @ factor.T for n, mean, factor in each])


@njit(cache=True, nogil=True)
def _walk(
    runs: Array,
    rng: np.random.Generator,
    centers: Array,
    inverses: Array,
    peaks: Array,
    flux: Array,
    overlap: Array,
    means: Array,
    factors: Array,
) -> None:
    m, d = centers.shape
    logs = np.empty(m)
    for run in runs:
        for frame in range(1, len(run)):
            for k in range(m):
                logs[k] = peaks[k]
                for r in range(d):
                    z = 0.0
                    for c in range(d):
                        z += inverses[k, r, c] * (run[frame - 1, c] - centers[k, c])
                    logs[k] -= z * z / 2
            j = _choose(flux[_choose(np.cumsum(np.exp(logs - logs.max())), rng)], rng)
            pair = j * m + _choose(overlap[j], rng)
            for r in range(d):
                run[frame, r] = means[pair, r]
            for c in range(d):
                z = rng.standard_normal()
                for r in range(d):
                    run[frame, r] += factors[pair, r, c] * z


@njit(cache=True, nogil=True)
def _choose(cumulative: Array, rng: np.random.Generator) -> int:
    drawn, index = rng.random() * cumulative[-1], 0
    while cumulative[index] <= drawn and index < len(cumulative) - 1:
        index += 1
    return index
