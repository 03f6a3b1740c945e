"""K R K β = λ (KK + ηI) β without K.

With S = 2MΣ and A = 2MC of features Φ that reproduce the kernel, it is exactly A v = λ (S + η S⁻¹) v.
"""

import numpy as np
from scipy import linalg

from slowmodes.arrays import Array
from slowmodes.errors import InputError
from slowmodes.tica.moments import Moments
from slowmodes.tica.pivots import Basis

_NEGLIGIBLE = 1e-5


class Regularised:
    """The problem in the eigenbasis S = U diag(w) Uᵀ, where it can be solved for any η."""

    def __init__(self, basis: Basis, moments: Moments) -> None:
        covariance = moments.covariance
        if basis.deferred:
            covariance = basis.whitening.T @ covariance @ basis.whitening
        variances, directions = np.linalg.eigh(covariance)
        if basis.deferred:
            directions = basis.whitening @ directions
        # Each direction is a combination of the summed features, and carries their rounding errors.
        noise = 1e-13 * (np.diag(moments.squares) / moments.divisor) @ directions**2
        keep = variances > np.maximum(noise, 1e-15 * variances[-1])
        if not keep.any():
            raise InputError("The kernel is constant on this data, so there is no process to find.")
        self.w = variances[keep] * moments.weight
        self.white = directions[:, keep] / np.sqrt(variances[keep])
        self.correlation = np.eye(keep.sum()) - self.white.T @ moments.decay @ self.white

    def solve(self, eta: float, n: int) -> tuple[Array, Array, Array]:
        """The `n` largest λ, their components' own autocorrelations, and the components at unit variance."""
        damping = self.w / np.sqrt(self.w**2 + eta)
        # A direction moves λ by at most its damping squared, so the weakest, which come first, are left out.
        first = min(int(np.searchsorted(damping, _NEGLIGIBLE * damping[-1])), max(len(damping) - 4 * n, 0))
        damping, correlation = damping[first:], self.correlation[first:, first:]
        size, matrix = len(damping), correlation * damping * damping[:, None]
        values, vectors = linalg.eigh(
            matrix, subset_by_index=[max(size - n, 0), size - 1], check_finite=False
        )
        vectors = vectors[:, ::-1] * damping[:, None]
        vectors /= np.linalg.norm(vectors, axis=0)
        own = np.einsum("ik,ik->k", vectors, correlation @ vectors)
        return np.clip(values[::-1], -1, 1), np.clip(own, -1, 1), self.white[:, first:] @ vectors
