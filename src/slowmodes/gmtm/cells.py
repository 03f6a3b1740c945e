"""A GMTM as a chain on cells, with the flux Γᵀ K Γ. Γ_ic is the integral of γ_i π over cell c."""

import numpy as np
from scipy import sparse

from slowmodes.arrays import Array, symmetric
from slowmodes.data.sampling import nearest
from slowmodes.gmtm.flux import Parameters
from slowmodes.gmtm.simulation import stratified
from slowmodes.kinetics.cells import kmeans

_CELLS = 300
_POINTS = 40_000


class Cells:
    """Cells that resolve one model's slow processes, with points in each to integrate by."""

    def __init__(self, at: Parameters, centers: Array | None = None) -> None:
        rng = np.random.default_rng(0)
        self.at, self.metric = at, self._metric(at)
        self.points, weights = stratified(at, _POINTS, rng)
        positions = self._positions(self.points)
        some = rng.choice(len(positions), min(20 * _CELLS, len(positions)), replace=False)
        self.centers = kmeans(positions[some], _CELLS, rng, iterations=3) if centers is None else centers
        places = (nearest(positions, self.centers), np.arange(len(weights)))
        self.member = sparse.csr_array((weights, places), (len(self.centers), len(weights)))
        self.log_phi = at.evaluate(self.points)[1]

    def locate(self, points: Array) -> Array:
        return nearest(self._positions(points), self.centers)

    def flux(self, other: Parameters) -> Array:
        """The flux of these or of nearby parameters. The same points serve all, so their noise cancels."""
        gamma, log_phi = other.evaluate(self.points)
        gamma *= np.exp(2 * np.clip(log_phi - self.log_phi, -50, 50))
        integrals = (self.member @ gamma.T).T
        shares = integrals / integrals.sum(axis=1, keepdims=True)  # Γ_ic / f_i
        flux = symmetric(shares.T @ other.flux @ shares)
        return np.maximum(flux, 1e-30 * flux.sum(axis=1).min())  # stays connected in floating point

    def _positions(self, points: Array) -> Array:
        """Slow coordinates, so that cells keep the eigenvalues, and places, so that users can draw sets."""
        return np.hstack([self.at.evaluate(points)[0].T @ self.metric, points / np.sqrt(points.shape[1]) / 2])

    @staticmethod
    def _metric(at: Parameters) -> Array:
        """The slow eigenvectors, each with a range near 1, or a rare state would take every cell."""
        values, vectors = (part[..., :10] for part in at.spectrum())
        ranges = np.ptp(at.balance[1] @ vectors / at.populations[:, None], axis=0)
        return vectors * (4 * np.maximum(values, 0) / np.maximum(ranges, 1.0))
