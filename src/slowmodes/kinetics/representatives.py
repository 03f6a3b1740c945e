"""Frames that stand for a state, or for the way along a slow coordinate. Each is a (run, frame)."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from slowmodes.arrays import Array, Seed
from slowmodes.data.blocks import Block
from slowmodes.data.passes import Pass
from slowmodes.data.sampling import uniforms
from slowmodes.data.trajectories import Trajectories
from slowmodes.kinetics.states import States
from slowmodes.tica.base import projected
from slowmodes.tica.model import SlowModel

Frames = list[tuple[int, int]]


def state_frames(states: States, X: Any, n: int = 10, seed: Seed = 0) -> list[Frames]:
    """For each state, up to `n` frames drawn from its core, where the membership is highest."""
    data, core = states.model.chart.matching(X), states.cell_cores[:, None] == np.arange(len(states))
    table = np.vstack([np.where(core, 0.0, np.inf), np.full(len(states), np.inf)])
    key = int(np.random.default_rng(seed).integers(2**31))
    return best_frames(data, partial(_drawn, states, table, key), n)


def frames_along(model: SlowModel, X: Any, process: int = 0, n: int = 10) -> Frames:
    """`n` frames evenly spaced from one end of a slow coordinate to the other. Process 0 is the slowest."""
    coordinates = projected(model, model.chart.matching(X), n=process + 1)
    return spread_along(coordinates, process, n)


def spread_along(data: Trajectories, column: int, n: int) -> Frames:
    """`n` frames evenly spaced from the least value of a column to its greatest."""
    ends = [frame for [frame] in best_frames(data, partial(_extremes, column), 1)]
    low, high = (data.runs[run].read(frame, frame + 1)[0, column] for run, frame in ends)
    return [frame for [frame] in best_frames(data, partial(_distances, column, np.linspace(low, high, n)), 1)]


def best_frames(data: Trajectories, cost: Callable[[Block], Array], n: int) -> list[Frames]:
    """For each column of `cost(block)`, the `n` frames where it is least. An infinite cost rules one out."""
    costs, numbers = map(
        np.concatenate, zip(*Pass(data, width=32).sum(partial(_least, cost, n)), strict=True)
    )
    edges = np.cumsum([0, *data.lengths])
    chosen = []
    for column, frames in zip(costs.T, numbers.T, strict=True):
        order = np.lexsort((frames, column))[:n]
        frames = frames[order[np.isfinite(column[order])]]
        runs = np.searchsorted(edges, frames, side="right") - 1
        chosen.append(list(zip(runs.tolist(), (frames - edges[runs]).tolist(), strict=True)))
    return chosen


def _least(cost: Callable[[Block], Array], n: int, block: Block) -> list[tuple[Array, Array]]:
    costs = cost(block)
    rows = (
        costs.argmin(axis=0)[None] if n == 1 else np.argpartition(costs, min(n, len(costs)) - 1, axis=0)[:n]
    )
    return [(np.take_along_axis(costs, rows, axis=0), block.frame_numbers()[rows])]


def _drawn(states: States, table: Array, key: int, block: Block) -> Array:
    return table[states.model.locate(block.frames)] + uniforms(block.frame_numbers(), key)[:, None]


def _extremes(column: int, block: Block) -> Array:
    return np.outer([1, -1], block.frames[:, column]).T


def _distances(column: int, targets: Array, block: Block) -> Array:
    return np.abs(block.frames[:, column] - targets[:, None]).T
