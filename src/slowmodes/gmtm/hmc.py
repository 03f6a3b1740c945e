"""Hamiltonian Monte Carlo, preconditioned by the curvature at the start. It knows nothing of GMTMs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from slowmodes.arrays import Array, symmetric
from slowmodes.data.workers import run_all

# θ ↦ the gradient of the log density, and a function for the log density itself, which is needed less often.
Target = Callable[[Array], tuple[Array, Callable[[], float]]]

_ACCEPTANCE = 0.8
_MOST_STEPS = 48
_DIVERGENT = 1000.0  # an error in the energy this large means that the integrator has left the target


@dataclass(frozen=True)
class Draws:
    """One chain after its warm-up."""

    thetas: Array
    acceptance: float
    divergences: int
    step: float


def preconditioner(target: Target, theta: Array, scale: float, floor: float) -> Array:
    """A with AAᵀ the inverse of the Hessian, by differences of the gradient over a small part of `scale`.

    Curvatures under `floor`, negative ones too, are those of directions that the data leaves free.
    """
    nudges = list(1e-3 * scale * np.eye(len(theta)))
    rows = np.array(list(run_all(lambda nudge: target(theta + nudge)[0], nudges, "Measuring the curvature")))
    curvatures, directions = np.linalg.eigh(symmetric(target(theta)[0] - rows) / (1e-3 * scale))
    return directions / np.sqrt(np.maximum(np.abs(curvatures), floor))


def sample(
    target: Target, theta: Array, root: Array, n_warmup: int, n_draws: int, rng: np.random.Generator
) -> Draws:
    """The step adapts during the warm-up. Each path is about a quarter turn, which forgets its start."""
    force, density = target(theta)
    log_density, log_step = density(), np.log(0.5 * len(theta) ** -0.25)
    thetas, chances, divergences, tried = [], [], 0, []
    for iteration in range(n_warmup + n_draws):
        step = np.exp(log_step) * rng.uniform(0.7, 1.3)
        momentum = rng.standard_normal(len(theta))
        energy = momentum @ momentum / 2 - log_density
        position, pull = theta, force
        for _ in range(min(int(np.ceil(rng.uniform(1.0, 2.2) / step)), _MOST_STEPS)):  # leapfrog
            momentum = momentum + step / 2 * (pull @ root)
            position = position + step * (root @ momentum)
            pull, density = target(position)
            momentum = momentum + step / 2 * (pull @ root)
            if not momentum @ momentum < 2 * (_DIVERGENT + len(theta)):
                break
        proposed = density()
        error = float(np.nan_to_num(momentum @ momentum / 2 - proposed - energy, nan=np.inf))
        chance = np.exp(-max(error, 0))
        if rng.random() < chance:
            theta, force, log_density = position, pull, proposed
        if iteration < n_warmup:  # Robbins-Monro, ending on the mean of the later half
            tried.append(log_step := log_step + (chance - _ACCEPTANCE) / (1 + iteration / 10) ** 0.6)
            log_step = np.mean(tried[n_warmup // 2 :]) if iteration == n_warmup - 1 else log_step
        else:
            thetas.append(theta)
            chances.append(chance)
            divergences += error > _DIVERGENT
    return Draws(np.array(thetas), float(np.mean(chances)), int(divergences), float(np.exp(log_step)))
