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


def count_transitions(
    labels: Trajectories, lag: int, n_cells: int, groups: Sequence[Group] | None = None
) -> list[sparse.csr_array]:
    """For each group, c_ij: the pairs that go from cell i to cell j. A label of −1 is in no pair."""
    sums = Pass(labels, [lag], groups=groups).sums(partial(_count, lag, n_cells))
    return [sparse.csr_array(counts, dtype=float) for counts in sums]


class UnitCounts:
    """The counts of each unit of a bootstrap. Called with how many times each counts, it gives their sum."""

    def __init__(self, labels: Trajectories, lag: int, n_cells: int, units: Sequence[Group]) -> None:
        parts = [part.tocoo() for part in count_transitions(labels, lag, n_cells, units)]
        codes = np.concatenate([part.row.astype(np.int64) * n_cells + part.col for part in parts])
        codes, places = np.unique(codes, return_inverse=True)
        owners = np.repeat(np.arange(len(parts)), [part.nnz for part in parts])
        self.table = sparse.csr_array(
            (np.concatenate([part.data for part in parts]), (places, owners)), (len(codes), len(parts))
        )
        self.where, self.shape = np.divmod(codes, n_cells), (n_cells, n_cells)

    def __call__(self, times: Array) -> sparse.csr_array:
        counts = sparse.csr_array((self.table @ times[: self.table.shape[1]], self.where), self.shape)
        counts.eliminate_zeros()
        return counts


def largest_connected(counts: sparse.csr_array) -> Array:
    """The cells of the strongly connected set that holds the most pairs."""
    n_sets, sets = connected_components(counts, connection="strong")
    pairs = counts.tocoo()
    inside = sets[pairs.row] == sets[pairs.col]
    weights = np.bincount(sets[pairs.row], pairs.data * inside, n_sets)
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
    labels, weights = block.frames[:, 0].astype(np.intp, copy=False), block.pair_weights(lag)
    first, second = labels[: len(weights)], labels[lag:]
    if labels.min() < 0:
        weights *= (first >= 0) & (second >= 0)
        first, second = np.maximum(first, 0), np.maximum(second, 0)
    codes = first * n
    codes += second
    if n <= 512:
        return np.bincount(codes, weights, n * n).reshape(n, n)
    if block.weights is None:  # sorting values is many times quicker than sorting their order
        codes, weights = np.unique(codes[weights > 0], return_counts=True)
    counts = sparse.csr_array((weights, np.divmod(codes, n)), shape=(n, n))
    counts.eliminate_zeros()
    return counts
