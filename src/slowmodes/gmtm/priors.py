"""Priors of a GMTM. Densities are over log F (up to its scale), the means, and the Cholesky factors with the
logarithms of their diagonals. Each sampler adds the Jacobian of its own coordinates."""

from dataclasses import dataclass

import numpy as np

from slowmodes.arrays import Array
from slowmodes.gmtm.coordinates import Coordinates
from slowmodes.gmtm.flux import Parameters

# A Gaussian may move by half its width, or stretch by half, for one standard deviation.
_SHAPE_PRECISION = 4.0


@dataclass(frozen=True)
class SparsePrior:
    """Weak, proper, and centred on the fit. Only the entries of F that the data supports are free.

    Each is a Gamma variable of shape ½ with its fitted mean, which is worth half a count. A prior with
    the same mean for every entry would invent barrier crossings.
    """

    coordinates: Coordinates

    def log_density(self, at: Parameters) -> float:
        c = self.coordinates
        shares = c.shares(at)
        flux = np.log(shares).sum() - c.n_flux * np.log(shares @ (1 / c.shares(c.anchor)))
        return float(flux - _SHAPE_PRECISION * (c.shapes(at) ** 2).sum()) / 2

    def force(self, theta: Array) -> Array:
        """The gradient of the log density over θ."""
        c = self.coordinates
        u, shapes = c.split(theta)
        relative = u / c.shares(c.anchor)
        return c.join(c.n_flux * (u / (u @ u) - relative / (relative @ u)), -_SHAPE_PRECISION * shapes)


@dataclass(frozen=True)
class PaperPrior:
    """(G3): flat in W, which sums to 1, flat in the means, and right-Haar in Ψ. An empty Gaussian is free to
    go anywhere, so the posterior may be improper."""

    coordinates: Coordinates

    def log_density(self, at: Parameters) -> float:
        return paper_log_prior(at.weights(), at.gaussians.factors) + log_jacobian(at)

    def force(self, theta: Array) -> Array:
        """Only the steep part, that of a prior flat in F. The Metropolis test makes up for the rest."""
        u, shapes = self.coordinates.split(theta)
        return self.coordinates.join(1 / u - len(u) * u / (u @ u), 0 * shapes)


Prior = SparsePrior | PaperPrior


def paper_log_prior(weights: Array, factors: Array) -> float:
    """(G4), over the paper's coordinates (G2), with ψ_ii = 1 / L_ii."""
    free = weights[np.tril_indices(len(weights))]
    log_diagonals = np.log(factors.diagonal(axis1=1, axis2=2))
    return float(np.log(free / free.sum()).sum() + (log_diagonals @ np.arange(factors.shape[1])).sum())


def log_jacobian(at: Parameters) -> float:
    """log |∂(G2) / ∂(log F, μ, L)| = Σ_(k≥2) log (1 − λ_k) − log det (I + H / f) + (d − 1) Σ log ψ_ii."""
    m, d = at.gaussians.means.shape
    mixing = np.linalg.slogdet(np.eye(m) + at.balance[1] / at.populations[:, None])[1]
    return float(
        np.log1p(-at.spectrum()[0]).sum() - mixing - (d - 1) * at.gaussians.log_determinants.sum() / 2
    )
