"""Algorithm 1 of the paper: draw the latent pairs, then take random-walk Metropolis steps in θ."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.passes import Pass, total
from slowmodes.gmtm.gaussians import exponentiate
from slowmodes.gmtm.hmc import Draws
from slowmodes.gmtm.priors import PaperPrior, Prior, log_jacobian, paper_log_prior
from slowmodes.gmtm.published import Ends, Point, complete_log_likelihood, to_theta
from slowmodes.gmtm.statistics import Pairs

_ACCEPTANCE = 0.234


def sample(
    blocks: Pass, prior: Prior, n_warmup: int, n_draws: int, n_steps: int, rng: np.random.Generator
) -> Draws:
    """`n_steps` is L_m. The step η adapts during the warm-up. The pairs must not overlap or carry weights."""
    start, ends = prior.coordinates.anchor, Ends.of(blocks)
    shape, theta, pairs = start.gaussians.means.shape, to_theta(start), blocks.sum(_listed)
    free = np.ones(len(theta))
    entries = prior.coordinates.support[np.tril_indices(shape[0])][:-1]
    free[: len(entries)] = entries
    point, log_step = Point.at(theta, *shape), np.log(0.01)
    thetas, accepted = [], 0
    for iteration in range(n_warmup + n_draws):
        counts, moments = map(total, zip(*(_latent(point, block, rng) for block in pairs), strict=True))
        # (G8) as printed lacks p(I | θ) = Π W_ij^n_ij, which (H1) has.
        log_density = partial(
            _log_density, prior, partial(complete_log_likelihood, counts=counts, moments=moments, ends=ends)
        )
        now, moves = log_density(point), 0
        for _ in range(n_steps):
            trial = theta + np.exp(log_step) * free * rng.standard_normal(len(theta))
            with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError):
                if np.log(rng.random()) < (value := log_density(there := Point.at(trial, *shape))) - now:
                    theta, point, now, moves = trial, there, value, moves + 1
        if iteration < n_warmup:
            log_step += (moves / n_steps - _ACCEPTANCE) / (1 + iteration / 10) ** 0.6
        else:
            thetas.append(theta)
            accepted += moves
    return Draws(np.array(thetas), accepted / (n_draws * n_steps), 0, float(np.exp(log_step)))


def _log_density(prior: Prior, likelihood: Callable[[Point], float], point: Point) -> float:
    if isinstance(prior, PaperPrior):
        return likelihood(point) + paper_log_prior(point.weights, point.gaussians.factors)
    at = point.parameters()
    return likelihood(point) + prior.log_density(at) - log_jacobian(at)


def _latent(point: Point, pairs: Pairs, rng: np.random.Generator) -> tuple[Array, Array]:
    """(G7), as I given both frames and then J given I; and the statistics (F2) of the draw."""
    chi = point.gaussians.coefficients() @ pairs.monomials
    exponentiate(chi)
    x, m = np.flatnonzero(pairs.weights), len(chi)
    later = chi[:, x + pairs.lag]
    i = _choose(chi[:, x] * (point.weights @ later), rng)
    j = _choose(point.weights[:, i] * later, rng)
    uses = np.zeros(chi.shape)
    uses[i, x] = 1
    uses[j, x + pairs.lag] += 1
    return np.bincount(i * m + j, minlength=m * m).reshape(m, m), uses @ pairs.monomials.T


def _choose(odds: Array, rng: np.random.Generator) -> Array:
    """A row of each column, in proportion to its odds."""
    cumulative = np.cumsum(odds, axis=0)
    return (cumulative[:-1] <= rng.random(odds.shape[1]) * cumulative[-1]).sum(axis=0)


def _listed(pairs: Pairs) -> list[Pairs]:
    return [pairs]
