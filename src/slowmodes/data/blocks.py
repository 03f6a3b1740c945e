"""A block: the frames that one call of a statistic sees."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.folds import Group, Stretch
from slowmodes.data.runs import Run
from slowmodes.data.trajectories import Trajectories, check_finite


@dataclass(frozen=True)
class Block:
    """Pieces of runs, end to end. A piece is the frames that it owns, then those that its pairs reach.

    frames: (rows, columns), in the type in which they are stored.
    owned, sizes: for each piece, the frames that it owns, and all of its rows.
    starts: for each piece, the number of its first frame among all frames of the data.
    weights: one for each row, or None where all are 1.
    beside: the same rows of any other values that the pass was given.
    """

    frames: Array
    owned: Array
    sizes: Array
    starts: Array
    weights: Array | None = None
    beside: tuple[Array, ...] = ()

    def pair_weights(self, lag: int) -> Array:
        """The weight of each pair of rows (i, i + lag): 0 where it is not this block's pair."""
        weights = np.ones(max(len(self.frames) - lag, 0))
        weights[self.unpaired(lag)] = 0
        if self.weights is not None:
            weights *= self.weights[: len(weights)]
        return weights

    def unpaired(self, lag: int) -> Array:
        """The few rows i, before the last `lag`, for which (i, i + lag) is not this block's pair."""
        spare = np.maximum(np.minimum(self.sizes, lag), self.sizes - self.owned)
        rows = (self.sizes - spare).cumsum().repeat(spare)
        rows += np.arange(len(rows))
        return rows[rows < len(self.frames) - lag]

    def frame_numbers(self) -> Array:
        """The number of each row among all frames of the data."""
        first_rows = np.cumsum(self.sizes) - self.sizes
        return np.repeat(self.starts - first_rows, self.sizes) + np.arange(len(self.frames))


class Source(NamedTuple):
    """(run, start, stop) of each piece, and the names of the columns."""

    pieces: list[tuple[Run, int, int]]
    names: Sequence[str]


@dataclass(frozen=True)
class Plan:
    """What to read for one block. It holds no frames but those of in-memory runs, so it can be sent."""

    sources: list[Source]
    owned: list[int]
    starts: list[int]
    weights: list[Array] | None

    def load(self) -> Block:
        frames, *beside = (read_pieces(*source) for source in self.sources)
        return Block(
            frames,
            np.array(self.owned),
            np.array([stop - start for _, start, stop in self.sources[0].pieces]),
            np.array(self.starts),
            None if self.weights is None else np.concatenate(self.weights),
            tuple(beside),
        )

    def __getstate__(self) -> dict[str, Any]:
        cut = [
            Source([(run.cut(a, b), 0, b - a) for run, a, b in pieces], names)
            for pieces, names in self.sources
        ]
        return {**vars(self), "sources": cut}


def read_pieces(pieces: list[tuple[Run, int, int]], names: Sequence[str]) -> Array:
    """Their frames end to end, checked to be finite."""
    parts = [run.read(start, stop) for run, start, stop in pieces]
    frames = np.ascontiguousarray(parts[0]) if len(parts) == 1 else np.concatenate(parts)
    # One BLAS call clears nearly every block. A sum that overflows merely takes the slow way.
    if frames.dtype.kind == "f" and not math.isfinite(np.vdot(frames, frames)):
        for part, (run, start, _) in zip(parts, pieces, strict=True):
            check_finite(part, run, start, names)
    return frames


def plan_blocks(
    data: Trajectories,
    group: Group,
    rows: int,
    reach: int,
    offsets: list[int],
    beside: Sequence[Trajectories],
) -> Iterator[Plan]:
    """Cut long stretches and pack short ones into blocks of about `rows` frames, overlapping by `reach`."""
    for packed in _pack(group, rows):
        spans = [(run, start, min(stop + reach, data.runs[run].length)) for run, start, stop in packed]
        yield Plan(
            [Source([(each.runs[run], a, b) for run, a, b in spans], each.names) for each in (data, *beside)],
            [stop - start for _, start, stop in packed],
            [offsets[run] + start for run, start, _ in packed],
            data.weights and [data.weights[run][start:stop] for run, start, stop in spans],
        )


def _pack(group: Group, rows: int) -> Iterator[Group]:
    packed: Group = []
    filled = 0
    for stretch in group:
        run, start, stop = stretch
        size = stop - start
        if packed and filled + size > rows:
            yield packed
            packed, filled = [], 0
        if size <= rows:
            packed.append(stretch)
            filled += size
        else:
            parts = -(-size // rows)
            for i in range(parts):
                yield [Stretch(run, start + size * i // parts, start + size * (i + 1) // parts)]
    if packed:
        yield packed
