"""Data that is not at equilibrium: Koopman reweighting (Wu et al., J. Chem. Phys. 146, 154104) and VAMP."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from slowmodes.arrays import Additive, Array, inner
from slowmodes.data.blocks import Block
from slowmodes.data.folds import Group
from slowmodes.data.passes import Pass
from slowmodes.data.trajectories import Trajectories
from slowmodes.tica.moments import Features, Moments, gram, shifted
from slowmodes.tica.solver import whitener


@dataclass(frozen=True)
class DirectedMoments(Additive):
    """Sums over pairs (x, y) that keep the direction of time: M, Σx, Σy, Σxxᵀ, Σxyᵀ and Σyyᵀ."""

    weight: float
    x: Array
    y: Array
    xx: Array
    xy: Array
    yy: Array

    def covariances(self) -> tuple[Array, Array, Array]:
        """C₀₀, C₀₁ and C₁₁, each side about its own mean."""
        x, y, m = self.x / self.weight, self.y / self.weight, self.weight
        return self.xx / m - np.outer(x, x), self.xy / m - np.outer(x, y), self.yy / m - np.outer(y, y)

    def symmetrised(self) -> Moments:
        squares = self.xx + self.yy
        return Moments(2 * self.weight, self.x + self.y, squares, squares - self.xy - self.xy.T)

    def vamp2(self) -> float:
        """‖C₀₀^(−1/2) C₀₁ C₁₁^(−1/2)‖², which assumes neither equilibrium nor reversibility."""
        c00, c01, c11 = self.covariances()
        return float(np.sum((whitener(c00).T @ c01 @ whitener(c11)) ** 2))


@dataclass(frozen=True)
class KoopmanWeights:
    """w(x) = 1 + uᵀ(x − x̄), under which the first and second frames of the pairs have the same mean."""

    u: Array
    mean: Array
    floor: float = -np.inf

    def __call__(self, x: Array) -> Array:
        return np.maximum(x @ self.u + (1 - self.mean @ self.u), self.floor)


def directed_moments(
    data: Trajectories, lag: int, features: Features, shift: Array, groups: Sequence[Group] | None = None
) -> list[DirectedMoments]:
    """Of `features(frames) − shift`, for each group."""
    blocks = Pass(data, [lag], width=len(shift), groups=groups)
    return blocks.sums(partial(_block, lag, features, shift), "Reweighting")


def koopman_weights(
    moments: DirectedMoments, basis: Array | None = None, floor: float = -np.inf
) -> KoopmanWeights:
    """Solve (C₀₀ − C₁₀) u = ȳ − x̄, within the span of `basis` if one is given."""
    c00, c01, _ = moments.covariances()
    if basis is None:
        variance = np.diag(c00)
        basis = np.diag(np.where(variance > 0, variance, np.inf) ** -0.5)
    white = basis @ whitener(basis.T @ c00 @ basis)
    drift = (moments.y - moments.x) / moments.weight
    u = np.linalg.lstsq(white.T @ (c00 - c01.T) @ white, white.T @ drift)[0]
    return KoopmanWeights(white @ u, moments.x / moments.weight, floor)


def _block(lag: int, features: Features, shift: Array, block: Block) -> DirectedMoments:
    values, w = shifted(features(block.frames), shift), block.pair_weights(lag)
    x, y = values[: len(w)], values[lag:]
    return DirectedMoments(
        float(w.sum()), inner(w, x), inner(w, y), gram(x, w), inner(x * w[:, None], y), gram(y, w)
    )
