"""Free coordinates θ around an anchor, in which the Fisher information of one pair is near the identity.

    F ∝ u²,   μ = μ₀ + L₀ a,   L = L₀ T,   with T lower triangular and log T_ii in place of T_ii

and θ is (u, a, T), each entry over its expected standard error.
"""

import numpy as np

from slowmodes.arrays import Array
from slowmodes.gmtm.flux import Parameters
from slowmodes.gmtm.gaussians import Gaussians, triangle
from slowmodes.gmtm.likelihood import Gradient

_LEAST_FLUX = 1e-30  # keeps every population, and the density of every pair, above 0


class Coordinates:
    """
    Args:
        occupancy: each Gaussian's share of the frames, which off equilibrium is not its population.
        support: the entries of F that are free. The others stay at 0.
        stiffness: of a spring on each entry of a and T, which adds to its information.
    """

    def __init__(
        self, anchor: Parameters, occupancy: Array, support: Array | None = None, stiffness: float = 0.0
    ) -> None:
        self.anchor, self.stiffness = anchor, stiffness
        m, self.d = anchor.gaussians.means.shape
        i, j = triangle(m)
        self.support = np.ones((m, m), dtype=bool) if support is None else support
        self.i, self.j = i[self.support[i, j]], j[self.support[i, j]]
        self.copies = np.where(self.i == self.j, 1.0, 2.0)
        self.rows, self.columns = triangle(self.d)
        self.on_diagonal = self.rows == self.columns
        oversampling = np.clip(occupancy / anchor.populations, 1e-2, 1e4)
        self.u_scale = (2 * (oversampling[self.i] + oversampling[self.j])) ** -0.5
        fisher = np.concatenate([np.ones(self.d), np.where(self.on_diagonal, 2.0, 1.0)])
        self.shape_scale = (np.outer(1.5 * occupancy, fisher) + stiffness) ** -0.5
        self.n_flux = len(self.i)
        u = np.sqrt(self.shares(anchor))
        self.origin = np.concatenate([u / self.u_scale, np.zeros(self.shape_scale.size)])

    def shares(self, at: Parameters) -> Array:
        """u², scaled to sum to 1."""
        return at.flux[self.i, self.j] * self.copies

    def shapes(self, at: Parameters) -> Array:
        """Each Gaussian's (a, T) as a row."""
        base = self.anchor.gaussians
        offset = np.linalg.solve(base.factors, (at.gaussians.means - base.means)[:, :, None])[:, :, 0]
        change = np.linalg.solve(base.factors, at.gaussians.factors)[:, self.rows, self.columns]
        change[:, self.on_diagonal] = np.log(change[:, self.on_diagonal])
        return np.hstack([offset, change])

    def split(self, theta: Array) -> tuple[Array, Array]:
        """u, and each Gaussian's (a, T) as a row."""
        shapes = theta[self.n_flux :].reshape(self.shape_scale.shape) * self.shape_scale
        return theta[: self.n_flux] * self.u_scale, shapes

    def join(self, by_u: Array, by_shapes: Array) -> Array:
        """A gradient by what `split` returns, as one by θ."""
        return np.concatenate([by_u * self.u_scale, (by_shapes * self.shape_scale).ravel()])

    def parameters(self, theta: Array) -> Parameters:
        (u, shapes), base = self.split(theta), self.anchor.gaussians
        flux = np.full(self.anchor.flux.shape, _LEAST_FLUX)
        flux[self.i, self.j] = flux[self.j, self.i] = u * u / (u @ u * self.copies) + _LEAST_FLUX
        change = np.zeros(base.factors.shape)
        change[:, self.rows, self.columns] = np.where(
            self.on_diagonal, self._stretch(shapes), shapes[:, self.d :]
        )
        means = base.means + (base.factors @ shapes[:, : self.d, None])[:, :, 0]
        return Parameters(flux, Gaussians(means, base.factors @ change))

    def pull_back(self, theta: Array, at: Parameters, gradient: Gradient) -> Array:
        """The chain rule, from a gradient at `at` = parameters(θ)."""
        (u, shapes), base = self.split(theta), self.anchor.gaussians.factors.mT
        by_share, length = gradient.flux[self.i, self.j], u @ u
        by_u = 2 * u * (by_share - by_share @ (u * u) / length) / length
        by_change = (2 * base @ gradient.covariances @ at.gaussians.factors)[:, self.rows, self.columns]
        by_change *= np.where(self.on_diagonal, self._stretch(shapes), 1.0)
        by_offset = (base @ gradient.means[:, :, None])[:, :, 0]
        return self.join(by_u, np.concatenate([by_offset, by_change], axis=1))

    def _stretch(self, shapes: Array) -> Array:
        # Only a wild trial step reaches the bounds, which keep its covariances invertible.
        return np.exp(np.minimum(np.maximum(shapes[:, self.d :], -7.0), 7.0))
