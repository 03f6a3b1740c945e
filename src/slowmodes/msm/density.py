"""The kernel density estimate that gives an MSM's bins a shape, as (I9) needs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from slowmodes.arrays import Array, Frozen
from slowmodes.data.chart import Chart

_POINTS_A_BIN = 16
_DRAWS = 400_000


@dataclass(frozen=True, eq=False)
class KernelDensity(Frozen):
    """Gaussians on a few weighted frames of each bin, in the data's own columns.

    bandwidth: for each column; 0 for one that the model ignores.
    period: for each column; 0 for one that is not periodic.
    """

    points: Array
    weights: Array
    bandwidth: Array
    period: Array

    @classmethod
    def of(cls, frames: Array, bins: Array, chart: Chart, rng: np.random.Generator) -> Self:
        order = np.lexsort((rng.random(len(bins)), bins))
        sizes = np.bincount(bins)
        place = np.arange(len(bins)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        chosen = order[place < _POINTS_A_BIN]
        weights = np.maximum(sizes / _POINTS_A_BIN, 1)[bins[chosen]]
        period = np.zeros(frames.shape[1])
        period[chart.periodic] = chart.period
        # Scott's rule would blur the wells together. The spread within bins is the scale that is missing.
        firsts = np.repeat(order[np.cumsum(sizes[sizes > 0]) - 1], sizes[sizes > 0])
        spread = np.sqrt(np.mean(_wrapped(frames[order] - frames[firsts], period) ** 2, axis=0))
        used = np.isin(np.arange(frames.shape[1]), chart.sources)
        bandwidth = np.maximum(spread, 1e-3 * frames.std(axis=0)) * used
        return cls(frames[chosen], weights / weights.sum(), bandwidth, period)

    def __call__(self, frames: Array) -> Array:
        used = np.flatnonzero(self.bandwidth)
        values = np.empty(len(frames))
        step = max(1, 2**18 // len(self.points))
        for start in range(0, len(frames), step):
            part = frames[start : start + step]
            gaps = (
                _wrapped(part[:, [c]] - self.points[:, c], self.period[c]) / self.bandwidth[c] for c in used
            )
            values[start : start + step] = np.exp(-0.5 * sum(gap**2 for gap in gaps)) @ self.weights
        return values / np.prod(np.sqrt(2 * np.pi) * self.bandwidth[used])

    def masses(self, locate: Callable[[Array], Array], n_bins: int) -> Array:
        """The integral over each bin, from as many draws around a rare bin's points as around any."""
        rng, masses = np.random.default_rng(0), np.zeros(n_bins)
        rounds = max(20, _DRAWS // len(self.points))
        for _ in range(rounds):
            draws = self.points + self.bandwidth * rng.standard_normal(self.points.shape)
            masses += np.bincount(locate(draws), self.weights, n_bins)
        return masses / rounds


def _wrapped(gaps: Array, period: Array) -> Array:
    return gaps - period * np.round(gaps / np.where(period > 0, period, np.inf))
