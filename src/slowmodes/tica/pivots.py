"""A few landmarks Z and a matrix T such that the features Φ(x) = k(x, Z) T reproduce the kernel."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import linalg

from slowmodes.arrays import Array, symmetric
from slowmodes.data.sampling import nearest
from slowmodes.errors import InputError
from slowmodes.tica.kernels import RADIAL, Kernel
from slowmodes.tica.moments import Features

# Applying T to the moments of k(x, Z), not to each frame, halves the cost but squares the condition number.
_SAFE_PIVOT = 1e-6
_BATCH = 64
_COARSE = 1e-3  # of the trace left out, above which landmarks gain by not being frames
_CENTRING_STEPS = 3


@dataclass(frozen=True)
class Basis:
    """
    whitening: T, which is L⁻ᵀ for a Cholesky factor L of k(Z, Z).
    deferred: whether T may be applied to the moments.
    """

    kernel: Kernel
    landmarks: Array
    whitening: Array
    deferred: bool
    stopped_by: str
    left_out: float

    def features(self, chart: Features) -> Features:
        """What the pass computes for each frame: k(x, Z) if T is deferred, and otherwise Φ(x)."""
        return partial(
            _features, chart, self.kernel.against(self.landmarks), None if self.deferred else self.whitening
        )

    def coefficients(self, vectors: Array) -> Array:
        """Combinations of `features`, as combinations of k(x, Z)."""
        return vectors if self.deferred else self.whitening @ vectors


def pivoted_basis(
    kernel: Kernel, points: Array, max_rank: int, tol: float, greedy: bool, rng: np.random.Generator
) -> Basis:
    """Pivoted Cholesky on `points`, until no residual of the diagonal exceeds `tol` of its largest entry.

    Candidates are drawn in proportion to their residuals (Chen, Epperly, Tropp & Webber), a batch at a
    time so that the updates are matrix products. Greedy pivots spend a capped rank on outliers.
    """
    max_rank = min(max_rank, len(points))
    if kernel.form == "rmsd":
        return _spread_basis(kernel, points, max_rank, tol, rng)
    diagonal = kernel.diagonal(points)
    scale = diagonal.max()
    floor = max(tol, 1e-14) * scale  # below this the residuals are rounding
    factor, residual = np.empty((max_rank, len(points))), diagonal.copy()
    pivots = np.empty(0, dtype=int)
    while (rank := len(pivots)) < max_rank and (worst := residual.max()) > floor:
        if residual.min() < -1e-6 * scale:  # a user's kernel that is not positive definite
            return _spread_basis(kernel, points, max_rank, tol, rng)
        # A pivot far smaller than the largest residual would magnify rounding errors.
        least = max(floor, 0.01 * worst)
        odds = np.cumsum(np.where(residual > least, residual, 0))
        drawn = np.unique(np.searchsorted(odds, odds[-1] * rng.random(_BATCH), side="right"))
        drawn = np.atleast_1d(residual.argmax()) if greedy else drawn
        known = factor[:rank, drawn]
        block = kernel(points[drawn], points[drawn]) - known.T @ known
        np.fill_diagonal(block, residual[drawn])
        lower, order, count, _ = linalg.lapack.dpstrf(block, tol=least, lower=True)
        new = order[: min(count, max_rank - rank)] - 1
        rows = kernel.against(points[drawn[new]])(points).T - known[:, new].T @ factor[:rank]
        inverse = linalg.lapack.dtrtri(np.tril(lower[: len(new), : len(new)]), lower=True)[0]
        rows = np.matmul(inverse, rows, out=factor[rank : rank + len(new)])
        residual -= np.einsum("ij,ij->j", rows, rows)
        pivots = np.concatenate([pivots, drawn[new]])
        residual[pivots] = 0
    if not len(pivots):
        raise InputError("The kernel is zero on all the data, so there is no process to find.")
    stopped_by = "max_rank" if residual.max() > floor else "tolerance"
    left_out = float(np.maximum(residual, 0).sum() / diagonal.sum())
    if left_out > _COARSE and stopped_by == "max_rank" and kernel.form in RADIAL and not greedy:
        return landmark_basis(kernel, _centred(points[pivots], points), points, tol, stopped_by)
    upper = np.triu(factor[: len(pivots), pivots])
    deferred = bool(np.diag(upper).min() ** 2 >= _SAFE_PIVOT * scale)
    return Basis(kernel, points[pivots], linalg.lapack.dtrtri(upper)[0], deferred, stopped_by, left_out)


def landmark_basis(
    kernel: Kernel, landmarks: Array, points: Array, tol: float, why: str = "landmarks"
) -> Basis:
    """The basis of given landmarks. Only the positive part of k(Z, Z) is used, so any kernel is safe."""
    values, vectors = np.linalg.eigh(symmetric(kernel(landmarks, landmarks)))
    scale = kernel.diagonal(landmarks).max()
    # The most negative eigenvalue shows how small a positive one can be by the same accident.
    keep = values > max(max(tol, 1e-13) * scale, -values[0] if values[0] > -0.01 * scale else 0.01 * scale)
    if not keep.any():
        raise InputError("The kernel has no positive part on these landmarks.")
    whitening = vectors[:, keep] / np.sqrt(values[keep])
    some = points[:: max(1, len(points) // 1000)]
    missed = np.abs(kernel.diagonal(some) - ((kernel(some, landmarks) @ whitening) ** 2).sum(axis=1))
    left_out = float(missed.sum() / kernel.diagonal(some).sum())
    return Basis(kernel, landmarks, whitening, bool(values[keep][0] >= _SAFE_PIVOT * scale), why, left_out)


def _centred(landmarks: Array, points: Array) -> Array:
    """Each landmark moved to the mean of the points nearest to it, where it stands for them better.

    These are steps of k-means. A few leave the landmarks of a rare state in it.
    """
    for _ in range(_CENTRING_STEPS):
        cells = np.unique(nearest(points, landmarks), return_inverse=True)[1]
        sums = [np.bincount(cells, column) for column in points.T]
        landmarks = np.column_stack(sums) / np.bincount(cells)[:, None]
    return landmarks


def _spread_basis(
    kernel: Kernel, points: Array, max_rank: int, tol: float, rng: np.random.Generator
) -> Basis:
    """For a kernel with no Cholesky factor: draw each landmark by its distance from those before it."""
    diagonal = kernel.diagonal(points)
    gaps, chosen = np.full(len(points), 2 * diagonal.max()), np.empty(0, dtype=int)
    while len(chosen) < max_rank and (far := gaps > tol * diagonal.max()).any():
        count = min(1 + len(chosen) // 8, max_rank - len(chosen))
        new = np.unique(rng.choice(len(points), count, p=gaps * far / (gaps @ far)))
        distances = diagonal[:, None] + diagonal[new] - 2 * kernel(points, points[new])
        gaps = np.minimum(gaps, np.abs(distances).min(axis=1))
        gaps[new] = 0
        chosen = np.concatenate([chosen, new])
    return landmark_basis(
        kernel, points[chosen], points, tol, "max_rank" if len(chosen) == max_rank else "tolerance"
    )


def _features(chart: Features, values: Features, whitening: Array | None, frames: Array) -> Array:
    raw = values(chart(frames))
    return raw if whitening is None else raw @ whitening
