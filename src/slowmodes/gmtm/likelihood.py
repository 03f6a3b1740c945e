"""The log-likelihood Σ log p(y | x) and its gradient, in flux coordinates."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.passes import Pass
from slowmodes.gmtm.flux import Parameters
from slowmodes.gmtm.gaussians import unpack
from slowmodes.gmtm.statistics import HeldPairs, Statistics, statistics


class Gradient(NamedTuple):
    """Derivatives by F, the means and the covariances, with each entry counted on its own."""

    flux: Array
    means: Array
    covariances: Array


@dataclass
class Likelihood:
    """The likelihood of some pairs.

    blur: the variance of each coordinate's rounding. A rounded value stands for all that round to it, so
        log χ is averaged over them. Without that, a Gaussian gains without limit by shrinking onto one.
    """

    blocks: Pass | HeldPairs
    blur: Array

    def statistics(self, at: Parameters) -> Statistics:
        return self.blocks.sum(partial(statistics, self.coefficients(at), at.coupling))

    def coefficients(self, at: Parameters) -> Array:
        coefficients = at.coefficients()
        coefficients[:, 0] -= 0.5 * at.gaussians.precisions.diagonal(axis1=1, axis2=2) @ self.blur
        return coefficients

    def gradient(self, at: Parameters, sums: Statistics) -> Gradient:
        f, overlap, means, precisions = (
            at.populations,
            at.balance[1],
            at.gaussians.means,
            at.gaussians.precisions,
        )
        g, first, second = unpack(sums.moments, means.shape[1])
        products = (sums.products + sums.products.T) / 2
        c = 2 * (at.coupling * products).sum(axis=1)

        # b depends on F and B through b_i (Bb)_i = f_i. Its adjoint solves (H + diag f) ν = g.
        root = np.sqrt(f)
        nu = np.linalg.solve(overlap / root / root[:, None] + np.eye(len(f)), g / root) / root
        h = nu - c / f
        by_flux = products / f / f[:, None] + (h + h[:, None]) / 2
        by_log_overlap = -(nu + nu[:, None]) * overlap / 2

        # The usual terms of a Gaussian mixture.
        offset = first - g[:, None] * means
        scatter = second - first[:, :, None] * means[:, None] - means[:, :, None] * offset[:, None]
        scatter += g[:, None, None] * np.diag(self.blur)
        by_mean = (precisions @ offset[:, :, None])[:, :, 0]
        by_covariance = (precisions @ scatter @ precisions - g[:, None, None] * precisions) / 2

        # Through B: −2 Σ_j G_ij q and Σ_j G_ij (qqᵀ − P).
        _, p, q = at.gaussians.overlaps
        weighted = by_log_overlap[:, :, None] * q
        by_mean -= 2 * weighted.sum(axis=1)
        by_covariance += weighted.mT @ q - (by_log_overlap[:, None] @ p.reshape(*p.shape[:2], -1)).reshape(
            second.shape
        )
        return Gradient(by_flux, by_mean, by_covariance)
