"""The default fit: L-BFGS on the analytic gradient, in coordinates that are reset on the way."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import OptimizeResult, minimize

from slowmodes.arrays import Array
from slowmodes.gmtm.coordinates import Coordinates
from slowmodes.gmtm.fixed import FixedGaussians
from slowmodes.gmtm.flux import Parameters
from slowmodes.gmtm.likelihood import Gradient, Likelihood
from slowmodes.gmtm.statistics import Statistics
from slowmodes.kinetics.counts import largest_connected

Objective = Callable[[Array], tuple[float, Array]]

_PRIOR_VARIANCE = 0.01  # of one pseudo-frame in each Gaussian, as a share of the data's variance
_WINDOW = 5
_FLUX_STEPS = 25


@dataclass(frozen=True)
class Convergence:
    """How a fit ended.

    log_likelihood: for each pair, in the data's own units.
    gradient: the largest derivative of that, by a coordinate whose standard error for one pair is about 1.
    history: the penalised log-likelihood for each pair, after each iteration on all the data.
    """

    converged: bool
    n_iterations: int
    log_likelihood: float
    gradient: float
    history: Array


def maximise(
    likelihood: Likelihood, start: Parameters, tol: float, max_iter: int, restraint: float = 0.0
) -> tuple[Parameters, Convergence]:
    """Climb until an iteration gains less than `tol` nats a pair, on average over the last few.

    With `restraint`, the m Gaussians are tied to their starts by springs, each as stiff as that many times
    1 / m of the data. Without one, those of rare states leave to fit the tails of the largest basin.
    """
    at, history, settled = start, list[float](), False
    while True:
        sums = likelihood.statistics(at)
        if len(kept := _reached(at, sums)) < len(at.flux):
            at, settled = at.part(kept), False
            continue
        coordinates = anchored(at, sums, stiffness=restraint / len(at.flux))
        if settled or len(history) >= max_iter:
            slopes = _penalised(likelihood, coordinates, coordinates.origin, at, sums)[1]
            largest = float(np.abs(slopes[: coordinates.n_flux if restraint else None]).max())
            value = sums.log_likelihood / sums.weight
            return at, Convergence(settled, len(history), value, largest, np.array(history))
        # The first free round moves the Gaussians far from the anchor, so it is kept short.
        length = min(100 if history or restraint else 30, max_iter - len(history))
        theta, values, settled = climb(objective(likelihood, coordinates), coordinates.origin, tol, length)
        history += values
        if settled:
            # Rare transitions weigh too little for `tol` to see them, so settle the flux on its own.
            theta, values, _ = climb(only_flux(likelihood, coordinates, theta), theta, tol / 50, _FLUX_STEPS)
            history += values
        at = coordinates.parameters(theta)


def only_flux(likelihood: Likelihood, coordinates: Coordinates, anchor: Array) -> Objective:
    """The objective with the Gaussians held as they are at `anchor`."""
    function = objective(FixedGaussians(likelihood, coordinates.parameters(anchor)), coordinates)

    def restricted(theta: Array) -> tuple[float, Array]:
        value, gradient = function(theta)
        return value, gradient * (np.arange(len(theta)) < coordinates.n_flux)

    return restricted


def _reached(at: Parameters, sums: Statistics) -> Array:
    """The Gaussians that the pairs go both to and from. The data says nothing of how long any other lives."""
    counts = at.coupling * sums.products
    # A frame that arrives under one Gaussian may leave under another that overlaps it.
    counts = counts + (counts.sum(axis=0) / at.populations)[:, None] * at.balance[1]
    return largest_connected(sparse.csr_array(counts * (counts > min(0.01, 0.5 * counts.max()))))


def climb(function: Objective, theta: Array, tol: float, steps: int) -> tuple[Array, list[float], bool]:
    """L-BFGS. Returns where it ended, the value after each iteration, and whether that has stopped rising."""
    values: list[float] = []
    # L-BFGS-B's first trial step has unit length. In these units, that is the Newton step.
    unit = max(float(np.linalg.norm((first := function(theta))[1])), 1e-12)

    def downhill(x: Array) -> tuple[float, Array]:
        value, gradient = function(theta + unit * x) if x.any() else first
        return -max(value, first[0] - 100), -unit * gradient  # the line search cannot back off from infinity

    def watch(intermediate_result: OptimizeResult) -> None:
        values.append(-intermediate_result.fun)
        if len(values) > _WINDOW and values[-1] - values[-1 - _WINDOW] < _WINDOW * tol:
            raise StopIteration

    options = {"maxiter": steps, "maxcor": 20, "ftol": 0, "gtol": 1e-12 * unit}
    result = minimize(
        downhill, np.zeros(len(theta)), jac=True, method="L-BFGS-B", callback=watch, options=options
    )
    # A line search can fail far from the top. Only a failure at the first step means that nothing is left.
    return theta + unit * result.x, values, len(values) < steps and (result.status != 2 or not values)


def anchored(
    at: Parameters, sums: Statistics, support: Array | None = None, stiffness: float = 0.0
) -> Coordinates:
    counts = at.coupling * sums.products
    return Coordinates(
        at, (counts.sum(axis=0) + counts.sum(axis=1) + 2) / (2 * sums.weight), support, stiffness
    )


def objective(likelihood: Likelihood, coordinates: Coordinates) -> Objective:
    """θ ↦ the penalised log-likelihood for each pair, and its gradient."""

    def function(theta: Array) -> tuple[float, Array]:
        with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError):
            at = coordinates.parameters(theta)
            value, gradient = _penalised(likelihood, coordinates, theta, at, likelihood.statistics(at))
            if np.isfinite(value + gradient.sum()):
                return value, gradient
        return -np.inf, np.zeros(len(theta))  # a wild trial step

    return function


def _penalised(
    likelihood: Likelihood, coordinates: Coordinates, theta: Array, at: Parameters, sums: Statistics
) -> tuple[float, Array]:
    by_flux, by_mean, by_covariance = likelihood.gradient(at, sums)
    # A weak prior keeps a covariance from collapsing onto a few frames.
    precisions = at.gaussians.precisions
    prior = -0.5 * (at.gaussians.log_determinants.sum() + _PRIOR_VARIANCE * np.einsum("kii->", precisions))
    by_covariance += 0.5 * (_PRIOR_VARIANCE * precisions @ precisions - precisions)
    gradient = coordinates.pull_back(theta, at, Gradient(by_flux, by_mean, by_covariance))
    u, shapes = coordinates.split(theta)
    pull = coordinates.stiffness * shapes
    value = (sums.log_likelihood + prior) / sums.weight - np.vdot(pull, shapes) / 2
    return value, gradient / sums.weight - coordinates.join(0 * u, pull)
