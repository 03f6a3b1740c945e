"""The posterior of a GMTM over the coordinates θ, as Hamiltonian Monte Carlo needs it."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from slowmodes.arrays import Array
from slowmodes.gmtm.likelihood import Likelihood
from slowmodes.gmtm.priors import Prior


class Posterior:
    """A `hmc.Target`.

    Args:
        weight: what each pair counts for. Overlapping pairs are not independent, so it is 1 / τ.
        stand_in: a cheaper likelihood to use. A linear term gives it the slope of `whole` at the anchor.
    """

    def __init__(self, prior: Prior, whole: Likelihood, weight: float, stand_in: Likelihood | None) -> None:
        self.prior, self.coordinates, self.weight = prior, prior.coordinates, weight
        self.likelihood, origin = stand_in or whole, self.coordinates.origin
        self.n_pairs = weight * whole.statistics(self.coordinates.anchor).weight
        self.tilt = self._data(whole, origin)[1] - self._data(self.likelihood, origin)[1]

    def __call__(self, theta: Array) -> tuple[Array, Callable[[], float]]:
        c = self.coordinates
        with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError):
            value, gradient = self._data(self.likelihood, theta)
            # F ∝ u² leaves the length of u free. It gets a prior as tight as the data's hold on the rest.
            u, shapes = c.split(theta)
            excess = u @ u - 1
            value += self.tilt @ (theta - c.origin) - self.n_pairs * excess**2 / 2
            gradient += (
                self.tilt + self.prior.force(theta) + c.join(-2 * self.n_pairs * excess * u, 0 * shapes)
            )
            if np.isfinite(value + gradient.sum()):
                return gradient, lambda: value + self._log_prior(theta)
        return np.full(len(theta), np.nan), lambda: -np.inf

    def _log_prior(self, theta: Array) -> float:
        at = self.coordinates.parameters(theta)
        jacobian = -np.log(self.coordinates.shares(at)).sum() / 2  # d log F = 2 du / u
        return self.prior.log_density(at) + jacobian

    def _data(self, likelihood: Likelihood, theta: Array) -> tuple[float, Array]:
        at = self.coordinates.parameters(theta)
        sums = likelihood.statistics(at)
        gradient = self.coordinates.pull_back(theta, at, likelihood.gradient(at, sums))
        return self.weight * sums.log_likelihood, self.weight * gradient
