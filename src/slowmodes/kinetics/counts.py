"""Sliding counts of transitions between cells, and the cells that they connect."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from slowmodes.arrays import Array
from slowmodes.data.blocks import Block
from slowmodes.data.folds import Group
from slowmodes.data.passes import Pass
from slowmodes.data.trajectories import Trajectories
from slowmodes.errors import InputError, Note
from slowmodes.kinetics.graph import compressed, entries

_DENSE = 512  # cells, up to which a block's counts are a plain array


def count_transitions(
    labels: Trajectories, lag: int, n_cells: int, groups: Sequence[Group] | None = None
) -> list[sparse.csr_array]:
    """For each group, c_ij: the pairs that go from cell i to cell j. A label of −1 is in no pair."""
    return count_in(Pass(labels, [lag], groups=groups), lag, n_cells)


def count_in(blocks: Pass, lag: int, n_cells: int) -> list[sparse.csr_array]:
    """`count_transitions`, on a pass that may serve other lags too."""
    sums = blocks.sums(partial(_count, lag, n_cells))
    return [counts.astype(float) if sparse.issparse(counts) else _sparse(counts) for counts in sums]


class UnitCounts:
    """The counts of each unit of a bootstrap. Called with how many times each counts, it gives their sum."""

    def __init__(self, labels: Trajectories, lag: int, n_cells: int, units: Sequence[Group]) -> None:
        parts = [entries(part) for part in count_transitions(labels, lag, n_cells, units)]
        i, j, values = map(np.concatenate, zip(*parts, strict=True))
        codes, places = np.unique(i * n_cells + j, return_inverse=True)
        owners = np.repeat(np.arange(len(parts)), [len(part[0]) for part in parts])
        self.table = sparse.csr_array((values, (places, owners)), (len(codes), len(parts)))
        (self.i, self.j), self.n = np.divmod(codes, n_cells), n_cells

    def __call__(self, times: Array) -> sparse.csr_array:
        values = self.table @ times
        seen = np.flatnonzero(values)
        return compressed(self.i[seen], self.j[seen], values[seen], self.n)


def cell_sizes(cells: Array, n: int) -> Array:
    """The number of frames in each of `n` cells. A label of −1 is in none."""
    return np.bincount(cells if cells.min() >= 0 else cells[cells >= 0], minlength=n)


def largest_connected(counts: sparse.csr_array) -> Array:
    """The cells of the strongly connected set that holds the most pairs."""
    n_sets, sets = connected_components(counts, connection="strong")
    i, j, values = entries(counts)
    weights = np.bincount(sets[i], values * (sets[i] == sets[j]), n_sets)
    if not weights.any():
        raise InputError(
            "No state is ever returned to, so there are no kinetics to estimate. Use longer runs."
        )
    return np.flatnonzero(sets == weights.argmax())


def dropped_note(share: float, what: str) -> list[Note]:
    """The note on data outside the connected set. Under 1% is usual, at the starts and ends of runs."""
    if share <= 0:
        return []
    message = (
        f"Left out {what}, with {100 * share:.2g}% of the frames: "
        "the data does not go both to and from them, "
        "so their populations and rates are unknown."
    )
    return [Note("disconnected" if share >= 0.01 else "dropped_frames", message)]


def _count(lag: int, n: int, block: Block) -> Array | sparse.csr_array:
    """Each pair is coded as i·n + j, and what is no pair as n²."""
    labels: Array = block.frames[:, 0].astype(np.int32 if n < 2**15 else np.int64, copy=False)
    first, second = labels[: max(len(labels) - lag, 0)], labels[lag:]
    codes = first * n
    codes += second
    codes[block.unpaired(lag)] = n * n
    if labels.min() < 0:
        codes[(first < 0) | (second < 0)] = n * n
    weights = None if block.weights is None else block.weights[: len(codes)]
    if n <= _DENSE:
        return np.bincount(codes, weights, n * n + 1)[:-1].reshape(n, n)
    if weights is None:  # sorting values is many times quicker than sorting their order
        codes.sort()
        firsts = np.flatnonzero(np.append(True, codes[1:] != codes[:-1])[: len(codes)])
        codes, weights = codes[firsts], np.diff(firsts, append=len(codes))
    kept = (codes < n * n) & (weights > 0)
    return sparse.csr_array((weights[kept], np.divmod(codes[kept], n)), shape=(n, n))


def _sparse(counts: Array) -> sparse.csr_array:
    codes = np.flatnonzero(counts)
    return compressed(*np.divmod(codes, len(counts)), counts.take(codes).astype(float), len(counts))
