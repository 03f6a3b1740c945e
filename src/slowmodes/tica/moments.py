"""The symmetrised moments of pairs of frames: equations (6) to (8) of the supplement, in one pass."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np

from slowmodes.arrays import Additive, Array, inner, scratch, subtract_row
from slowmodes.data.blocks import Block
from slowmodes.data.folds import Group
from slowmodes.data.passes import Pass, decode
from slowmodes.data.trajectories import Trajectories

Features = Callable[[Array], Array]


@dataclass(frozen=True)
class Moments(Additive):
    """Sums over M pairs (x, y), with every frame less a rough mean that the caller remembers.

    weight: 2M
    total: Σ x + y
    squares: Σ xxᵀ + yyᵀ
    steps: Σ (y − x)(y − x)ᵀ = 2M (Σ − C). It gives 1 − λ directly, so slow processes keep their digits.
    """

    weight: float
    total: Array
    squares: Array
    steps: Array

    @property
    def divisor(self) -> float:
        """The weight, or 1 for a fold that has none: all its moments are then 0."""
        return self.weight or 1.0

    @property
    def mean(self) -> Array:
        """(6), less the rough mean."""
        return self.total / self.divisor

    @cached_property
    def covariance(self) -> Array:
        """Σ of (7)."""
        return self.squares / self.divisor - np.outer(self.mean, self.mean)

    @property
    def decay(self) -> Array:
        """Σ − C, with C of (8)."""
        return self.steps / self.divisor

    def about(self, point: Array) -> Self:
        """The moments of x − point."""
        cross = np.outer(self.total - self.weight * point / 2, point)
        return type(self)(
            self.weight, self.total - self.weight * point, self.squares - cross - cross.T, self.steps
        )

    def noisier(self, squares: float) -> Self:
        """With white noise of this sum of squares added to each column."""
        noise = squares * np.eye(len(self.total))
        return type(self)(self.weight, self.total, self.squares + noise, self.steps + noise)

    def project(self, vectors: Array) -> Self:
        """The moments of the features xᵀ·vectors."""
        squares, steps = (vectors.T @ matrix @ vectors for matrix in (self.squares, self.steps))
        return type(self)(self.weight, self.total @ vectors, squares, steps)


def rough_mean(data: Trajectories, features: Features) -> Array:
    """A value near the mean. It is one that occurs, so that a constant column becomes exactly 0."""
    decode(data)
    run = max(data.runs, key=lambda run: run.length)
    frames = run.read(run.length // 2, min(run.length // 2 + 63, run.length))
    frames = np.where(np.isfinite(frames), frames, 0)  # the pass will name any that is not
    return np.sort(features(frames), axis=0)[len(frames) // 2].astype(float)


def lagged_moments(
    data: Trajectories,
    lags: Sequence[int],
    features: Features,
    shift: Array,
    *,
    groups: Sequence[Group] | None = None,
    weigh: Features | None = None,
    label: str | None = None,
) -> list[list[Moments]]:
    """The moments of `features(frames) − shift`, as [lag][group], from one read.

    `weigh` gives a further weight for each frame, from its shifted features.
    """
    blocks = Pass(data, lags, width=len(shift), groups=groups)
    sums = blocks.sums(partial(_block_moments, lags, features, shift, weigh), label)
    return [[group.moments[index] for group in sums] for index in range(len(lags))]


def shifted(values: Array, shift: Array) -> Array:
    """`values − shift` in this thread's float64 buffer."""
    return subtract_row(values, shift, out=scratch("shifted", *values.shape))


def gram(rows: Array, weights: Array) -> Array:
    """Σ w xxᵀ by symmetric rank-k updates, which cost half of a general product."""
    scaled = np.multiply(rows, np.sqrt(np.maximum(weights, 0))[:, None], out=scratch("gram", *rows.shape))
    result = inner(scaled, scaled)
    negative = weights < 0  # Koopman weights can be
    return result - gram(rows[negative], -weights[negative]) if negative.any() else result


@dataclass(frozen=True)
class _EachLag:
    moments: list[Moments]

    def __add__(self, other: Self) -> Self:
        return type(self)([a + b for a, b in zip(self.moments, other.moments, strict=True)])


def _block_moments(
    lags: Sequence[int], features: Features, shift: Array, weigh: Features | None, block: Block
) -> _EachLag:
    """L lags cost 1 + L rank-k updates."""
    x = shifted(features(block.frames), shift)
    extra = None if weigh is None else weigh(x)
    weighted = extra is not None or block.weights is not None
    twice_all, twice_sum = (None, None) if weighted else (2 * inner(x, x), inner(np.full(len(x), 2.0), x))
    moments = []
    for lag in lags:
        n = max(len(x) - lag, 0)
        step = np.subtract(x[lag:], x[:n], out=scratch("step", n, x.shape[1]))
        if twice_all is None:
            pairs = block.pair_weights(lag) * (1.0 if extra is None else extra[:n])
            uses = np.zeros(len(x))  # how often each frame is in a pair
            uses[:n] = pairs
            uses[lag:] += pairs
            moments.append(Moments(float(uses.sum()), inner(uses, x), gram(x, uses), gram(step, pairs)))
        else:
            # Every frame begins one pair and ends another, but for a few at the ends of each piece.
            step[unpaired := block.unpaired(lag)] = 0
            ends = x[np.concatenate([unpaired, unpaired + lag, np.arange(n, len(x)), np.arange(len(x) - n)])]
            total, squares = twice_sum - ends.sum(axis=0), twice_all - inner(ends, ends)
            moments.append(Moments(2.0 * (n - len(unpaired)), total, squares, inner(step, step)))
    return _EachLag(moments)
