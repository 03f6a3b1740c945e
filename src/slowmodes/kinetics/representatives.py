"""Frames that stand for a state, or for the way along a slow coordinate. Each is a (run, frame)."""

from bisect import bisect_right
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from slowmodes.arrays import Array, Seed
from slowmodes.data.blocks import Block
from slowmodes.data.passes import Pass
from slowmodes.data.sampling import column_ranges, uniforms
from slowmodes.data.trajectories import Trajectories
from slowmodes.errors import index_below, whole_number
from slowmodes.kinetics.states import States, by_cell, states_of
from slowmodes.tica.base import model_of, projected

Frames = list[tuple[int, int]]


def state_frames(states: States, X: Any, n: int = 10, seed: Seed = 0) -> list[Frames]:
    """For each state, up to `n` frames drawn from its core, where the membership is highest."""
    whole_number("n", n)
    cores, key = np.append(states_of(states).cell_cores, -1), int(np.random.default_rng(seed).integers(2**31))
    return draw_frames(
        states.model.chart.matching(X), partial(by_cell, states.model, cores), len(states), n, key
    )


def draw_frames(
    data: Trajectories, group_of: Callable[[Array], Array], n_groups: int, n: int, key: int
) -> list[Frames]:
    """For each group, up to `n` of its frames at random. `group_of` gives that of each frame, or −1."""
    parts = Pass(data, width=16).sum(partial(_lowest, group_of, n_groups, n, key))
    groups, draws, numbers = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(draws)
    return [_located(data, numbers[order[groups[order] == group][:n]]) for group in range(n_groups)]


def frames_along(model: Any, X: Any, process: int = 0, n: int = 10) -> Frames:
    """Up to `n` frames from one end of a model's slow coordinate to the other. Process 0 is the slowest."""
    model = model_of(model)
    index_below("process", process, len(model.eigenvalues))
    coordinates = projected(model, model.chart.matching(X), n=process + 1)
    return spread_along(coordinates, process, n)


def spread_along(data: Trajectories, column: int, n: int) -> Frames:
    """The frames nearest to `n` even steps from the least value of a column to its greatest, each once."""
    whole_number("n", n)
    [(low, high)] = column_ranges(data, [column])
    parts = Pass(data, width=16).sum(partial(_closest, column, np.linspace(low, high, n)))
    gaps, numbers = map(np.array, zip(*parts, strict=True))
    nearest = numbers[gaps.argmin(axis=0), np.arange(n)][np.isfinite(gaps.min(axis=0))]
    return list(dict.fromkeys(_located(data, nearest)))


def _located(data: Trajectories, numbers: Array) -> Frames:
    """Frames, from their numbers among all."""
    edges = [0, *accumulate(data.lengths)]
    return [(run := bisect_right(edges, number) - 1, number - edges[run]) for number in numbers.tolist()]


def _lowest(
    group_of: Callable[[Array], Array], n_groups: int, n: int, key: int, block: Block
) -> list[tuple[Array, ...]]:
    """Each frame has a random number of its own. Only the `n` lowest of a group can be drawn."""
    groups, numbers = group_of(block.frames), block.frame_numbers()
    draws = uniforms(numbers, key)
    kept = []
    for group in range(n_groups):
        rows = np.flatnonzero(groups == group)
        kept.append(rows if len(rows) <= n else rows[draws[rows].argpartition(n)[:n]])
    rows = np.concatenate(kept)
    return [(groups[rows], draws[rows], numbers[rows])]


def _closest(column: int, targets: Array, block: Block) -> list[tuple[Array, Array]]:
    values = block.frames[:, column]
    # Exactly 0 is a frame outside an MSM's connected set, and not the middle of the process.
    gaps = np.abs(np.where(values == 0, np.inf, values) - targets[:, None])
    rows = gaps.argmin(axis=1)
    return [(gaps[np.arange(len(rows)), rows], block.frame_numbers()[rows])]
