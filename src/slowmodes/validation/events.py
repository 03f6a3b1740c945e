"""How often the data did what a timescale or a rate describes. A number is only as good as its events."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.blocks import Block
from slowmodes.data.passes import Pass, sum_frames
from slowmodes.data.trajectories import Trajectories
from slowmodes.kinetics.states import States, by_cell, states_of
from slowmodes.tica.base import model_of
from slowmodes.tica.model import SlowModel

# For some frames: the core that each is in, or −1, with one column for each question asked.
Cores = Callable[[Array], Array]


def round_trips(model: Any, X: Any) -> Array:
    """For each process of a model or fitted estimator, how often the data went there and back.

    These are passages in the rarer direction, between cores at 20% and 80% of the span from the slow
    coordinate's mean negative value to its mean positive one. The means are weighted by size, or the many
    frames just above 0 would drown a rare state.
    """
    model = model_of(model)
    data = model.chart.matching(X)
    if not len(model.eigenvalues):
        return np.empty(0, dtype=int)
    sums, counts = sum_frames(partial(_sides, model), data, width=model.width)
    low, high = sums / np.maximum(counts, 1e-300)
    cores = partial(_ends, model, low + 0.2 * (high - low), low + 0.8 * (high - low))
    trips = [_passages(visits, 2) for visits in _visits(data, cores, model.width)]
    return np.array([min(each[0, 1], each[1, 0]) for each in trips]) * counts.all(axis=0)


def passages(states: States, X: Any) -> Array:
    """[from, to]: how often a run that had been in one state's core went on to the other's, by any route."""
    table = np.append(states_of(states).cell_cores, -1)[:, None]
    [visits] = _visits(
        states.model.chart.matching(X), partial(by_cell, states.model, table), states.model.width
    )
    return _passages(visits, len(states))


def _visits(data: Trajectories, cores: Cores, width: int) -> list[tuple[Array, Array]]:
    """For each column, the run and the core of each visit, in order."""
    blocks = [block for task in Pass(data, width=width).map_tasks(partial(_entries, cores)) for block in task]
    edges, visits = np.cumsum(data.lengths), []
    for column in zip(*blocks, strict=True):
        numbers, entered = map(np.concatenate, zip(*column, strict=True))
        visits.append((np.searchsorted(edges, numbers, side="right"), entered))
    return visits


def _passages(visits: tuple[Array, Array], n: int) -> Array:
    runs, cores = visits
    counts = np.zeros((n, n), dtype=int)
    for a, b in zip(*np.triu_indices(n, 1), strict=True):
        either = (cores == a) | (cores == b)
        run, core = runs[either], cores[either]
        moved = (core[1:] != core[:-1]) & (run[1:] == run[:-1])
        counts[a, b], counts[b, a] = (np.count_nonzero(moved & (core[1:] == end)) for end in (b, a))
    return counts


def _entries(cores: Cores, blocks: Iterable[Block]) -> list[list[tuple[Array, Array]]]:
    """Only the frames at which the core changes, or a piece begins, leave a block."""
    found = []
    for block in blocks:
        numbers, pieces = block.frame_numbers(), np.repeat(np.arange(len(block.sizes)), block.sizes)
        columns = []
        for core in cores(block.frames).T:
            rows = np.flatnonzero(core >= 0)
            rows = rows[(np.diff(core[rows], prepend=-1) != 0) | (np.diff(pieces[rows], prepend=-1) != 0)]
            columns.append((numbers[rows], core[rows].astype(np.int16)))
        found.append(columns)
    return found


def _sides(model: SlowModel, frames: Array) -> Array:
    """Σ |r| r and Σ |r|, over the negative values and over the positive."""
    values = model.project(frames)
    below, above = np.minimum(values, 0), np.maximum(values, 0)
    squares = [-np.einsum("tk,tk->k", below, below), np.einsum("tk,tk->k", above, above)]
    return np.array([squares, [-np.einsum("tk->k", below), np.einsum("tk->k", above)]])


def _ends(model: SlowModel, low: Array, high: Array, frames: Array) -> Array:
    values = model.project(frames)
    # Exactly 0 is a frame outside an MSM's connected set.
    return np.where(values == 0, -1, np.where(values <= low, 0, np.where(values >= high, 1, -1)))
