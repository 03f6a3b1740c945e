"""One pass gives the likelihood, and the statistics (H5) from which its gradient follows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numba import njit

from slowmodes.arrays import Additive, Array, inner, scratch
from slowmodes.data.blocks import Block
from slowmodes.data.chart import Chart
from slowmodes.data.folds import Group
from slowmodes.data.passes import Pass, total
from slowmodes.data.trajectories import Trajectories
from slowmodes.data.workers import run_here
from slowmodes.gmtm.gaussians import exponentiate, monomials


@dataclass(frozen=True)
class Pairs:
    """A block, as the likelihood needs it.

    monomials: (monomials, frames).
    weights: of the pair that begins at each frame.
    arrivals: of the pair that ends at each frame.
    net: arrivals − weights, the power of φ₁ at each frame. It is 0 but for the first and last τ of a run.
    """

    monomials: Array
    weights: Array
    arrivals: Array
    net: Array
    lag: int


@dataclass(frozen=True)
class Statistics(Additive):
    """With e = exp(coefficients · monomials) and s = e(x)ᵀ K e(y), sums over the pairs:

    weight: M
    log_likelihood: Σ log s + log φ₁(y) − log φ₁(x)
    products: Σ e(x) e(y)ᵀ / s. The expected counts n of (H5) are K ∘ products.
    moments: the monomials, weighted by the responsibilities and by the ±γ of the end frames.
    """

    weight: float
    log_likelihood: float
    products: Array
    moments: Array


@dataclass(frozen=True)
class HeldPairs:
    """A few blocks in this process's memory, summed as a `Pass` would sum them."""

    blocks: list[Any]

    def sum(self, statistic: Callable[[Any], Statistics]) -> Statistics:
        return total(run_here(statistic, self.blocks))

    def then(self, prepare: Callable[[Any], Any], width: int) -> "HeldPairs":
        return HeldPairs(run_here(prepare, self.blocks))


def pair_pass(
    data: Trajectories, lag: int, chart: Chart, m: int, groups: list[Group] | None = None, keep: bool = True
) -> Pass:
    """A pass over `Pairs`, sized for about m Gaussians."""
    width = m + (chart.width + 1) * (chart.width + 2) // 2 + 3
    blocks = Pass(data, [lag], width=width, groups=groups)
    return blocks.then(partial(_pairs, lag, chart), width - m if keep else None)


def statistics(coefficients: Array, coupling: Array, pairs: Pairs) -> Statistics:
    """A few matrix products and one exp for each frame. The m × m table of a pair is never formed."""
    shape, n = (len(coupling), pairs.monomials.shape[1]), len(pairs.weights)
    e = np.matmul(coefficients, pairs.monomials, out=scratch("e", *shape))
    top = exponentiate(e)
    coupled = np.matmul(coupling, e, out=scratch("coupled", *shape))
    work = scratch("work", *shape)
    s, phi = _responsibilities(e, coupled, pairs.weights, pairs.net, pairs.lag, work)
    moments = inner(work.T, pairs.monomials.T)
    work[:, : pairs.lag] = 0
    np.multiply(e[:, :n], pairs.weights / s, out=work[:, pairs.lag :])
    products = inner(work.T, e.T)
    # Each frame's maximum cancels between s and φ₁ for the first frame of a pair, and doubles for the second.
    value = pairs.weights @ np.log(s) + pairs.net @ np.log(phi) + 2 * (pairs.arrivals @ top)
    return Statistics(float(pairs.weights.sum()), float(value), products, moments)


def _pairs(lag: int, chart: Chart, block: Block) -> Pairs:
    weights, arrivals = block.pair_weights(lag), np.zeros(len(block.frames))
    arrivals[lag:] = weights
    net = arrivals.copy()
    net[: len(weights)] -= weights
    return Pairs(monomials(chart(block.frames)), weights, arrivals, net, lag)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _responsibilities(
    e: Array, coupled: Array, w: Array, net: Array, lag: int, out: Array
) -> tuple[Array, Array]:
    """Fill `out` with e(x) ∘ K e(y) / s, likewise for y, plus net · γ. Returns s and φ₁."""
    m, frames = e.shape
    n = len(w)
    s, phi = np.zeros(n), np.zeros(frames)
    for i in range(m):
        row, later = e[i], coupled[i, lag:]
        for t in range(n):
            s[t] += row[t] * later[t]
        for t in range(frames):
            phi[t] += row[t]
    share, ends = w / s, net / phi
    for i in range(m):
        row, earlier, later, first, second = e[i], coupled[i], coupled[i, lag:], out[i], out[i, lag:]
        for t in range(frames):
            first[t] = ends[t]
        for t in range(n):
            first[t] += later[t] * share[t]
        for t in range(n):
            second[t] += earlier[t] * share[t]
        for t in range(frames):
            first[t] *= row[t]
    return s, phi
