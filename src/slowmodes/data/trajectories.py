"""The one source of frames. Input is checked here and nowhere else."""

import mmap
import os
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, Self, overload

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data import angles
from slowmodes.data.runs import ArrayRun, FileRun, Origin, Run, SlicedRun
from slowmodes.data.units import Clock, Lag
from slowmodes.errors import InputError, Note, whole_number


class Trajectories(Sequence[Array]):
    """Runs of frames that share their columns and their frame interval.

    Args:
        runs: one (frames, columns) array, or a list of them of any lengths. A 1-D array is one column.
        names: the name of each column.
        dt: the time between frames, as "100 ps", or as a number with `time_unit`.
        periodic: {name, pattern or column number: (low, high), "degrees" or "radians"}. Other columns that
            are seen to wrap as angles do are periodic too, with a note. False declares that none is.
        notes: what a reader has to say about the input.
        featurizer: what made the columns from atoms, for data read from MD files.
    """

    def __init__(
        self,
        runs: Any,
        *,
        names: Sequence[str] | None = None,
        dt: str | float | None = None,
        time_unit: str | None = None,
        periodic: angles.Periodic = None,
        notes: Sequence[Note] = (),
        featurizer: Any = None,
    ) -> None:
        if names is None:
            names = _column_labels(runs)
        self.runs = _as_runs(runs)
        width = self.runs[0].width
        self.named = names is not None
        self.names = default_names(width) if names is None else [str(name) for name in names]
        if len(self.names) != width or len(set(self.names)) != width:
            raise InputError(f"{width} columns need {width} different names, not {self.names[:20]}.")
        self.clock = Clock() if dt is None else Clock.stated(dt, time_unit)
        self.notes = list(notes)
        self.featurizer = featurizer
        self.weights: list[Array] | None = None
        self.periodic = angles.declared(periodic, self.names)
        unmarked = periodic is not False and featurizer is None
        if unmarked and (found := angles.wrapping(self.runs, self.names, self.periodic)):
            self.periodic |= found
            self.notes.append(angles.note_on(found))

    @property
    def dt(self) -> float | None:
        """The time between frames, in `time_unit`; None where unknown."""
        return None if self.time_unit is None else self.clock.dt

    @property
    def time_unit(self) -> str | None:
        return None if self.clock.unit == "frames" else self.clock.unit

    @property
    def lengths(self) -> list[int]:
        return [run.length for run in self.runs]

    @property
    def n_frames(self) -> int:
        return sum(self.lengths)

    @property
    def usual_length(self) -> int:
        """The median over the frames of their run's length, which stubs of crashed runs do not move."""
        lengths = np.sort(self.lengths)
        return int(lengths[np.searchsorted(lengths.cumsum(), lengths.sum() / 2)])

    @property
    def n_columns(self) -> int:
        return len(self.names)

    def __len__(self) -> int:
        return len(self.runs)

    @overload
    def __getitem__(self, index: int) -> Array: ...
    @overload
    def __getitem__(self, index: slice | list[int]) -> Self: ...
    def __getitem__(self, index: int | slice | list[int]) -> Array | Self:
        """One run as a (frames, columns) array, or several runs as `Trajectories`."""
        if isinstance(index, int | np.integer):
            run = self.runs[index]
            return run.read(0, run.length)
        chosen = np.arange(len(self))[index]
        weights = self.weights and [self.weights[i] for i in chosen]
        return self.replace(runs=[self.runs[i] for i in chosen], weights=weights)

    def __iter__(self) -> Iterator[Array]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        interval = "" if self.dt is None else f", {self.clock.describe(1)} apart"
        size = f"{len(self)} run(s), {self.n_frames:,} frames{interval}, {self.n_columns} column(s)"
        return f"<Trajectories: {size}>"

    def origin(self, run: int, frame: int) -> Origin:
        """The file of a frame, and its number there."""
        return self.runs[run].origin(int(frame))

    def replace(self, **changes: Any) -> Self:
        """A shallow copy with some attributes changed. Nothing is checked again."""
        changed = object.__new__(type(self))
        vars(changed).update(vars(self), **changes)
        return changed

    def select(self, names: Sequence[str]) -> Self:
        """Some of the columns, in the order given."""
        position = {name: index for index, name in enumerate(self.names)}
        if missing := [name for name in names if name not in position]:
            raise InputError(f"The data has no column {missing[0]!r}. It has {', '.join(self.names[:20])}.")
        columns = [position[name] for name in names]
        return self.replace(
            runs=[SlicedRun(run, range(run.length), columns) for run in self.runs],
            names=list(names),
            periodic={name: span for name, span in self.periodic.items() if name in names},
        )

    def blocks(self, n_blocks: int) -> list[Self]:
        """Cut each run into `n_blocks` stretches: the list that `GridSearchCV` can split without splicing."""
        whole_number("n_blocks", n_blocks)
        return [
            self.replace(runs=[run.cut(a, b)], weights=self.weights and [self.weights[index][a:b]])
            for index, run in enumerate(self.runs)
            for a, b in pairwise(run.length * i // n_blocks for i in range(n_blocks + 1))
            if b > a
        ]

    def weighted(self, weights: Any) -> Self:
        """The same frames with one weight each. A pair of frames has the weight of its first."""
        if weights is None:
            return self
        runs = [np.asarray(run, dtype=float).ravel() for run in as_series(weights)]
        if [len(run) for run in runs] != self.lengths:
            raise InputError("weights must hold one number for each frame of each run.")
        for index, run in enumerate(runs):
            if len(bad := np.flatnonzero(~np.isfinite(run) | (run < 0))):
                raise InputError(
                    f"The weight of frame {bad[0]} of run {index} is {run[bad[0]]}; it must be 0 or more."
                )
        if not (total := sum(run.sum() for run in runs)):
            raise InputError("Every weight is 0.")
        return self.replace(weights=[run * (self.n_frames / total) for run in runs])

    def lag_frames(self, lag: Lag) -> int:
        """The lag in frames, checked to leave at least one pair."""
        frames, longest = self.clock.frames(lag), max(self.lengths)
        if frames >= longest:
            raise InputError(
                f"The lag, {frames:,} frames, leaves no pair of frames: the longest run has {longest:,}. "
                "Use a shorter lag or longer runs."
            )
        return frames

    def n_pairs(self, lag: int) -> int:
        return sum(max(length - lag, 0) for length in self.lengths)


def as_trajectories(data: Any, **known: Any) -> Trajectories:
    """Whatever `fit` was given, as `Trajectories`. `known` describes bare arrays."""
    if isinstance(data, Trajectories):
        return data
    if not (isinstance(data, list | tuple) and data and all(isinstance(part, Trajectories) for part in data)):
        return Trajectories(data, **known)
    first = data[0]
    if any(part.names != first.names or not first.clock.agrees_with(part.clock) for part in data):
        raise InputError("Trajectories that are fitted together must share their columns and frame interval.")
    weights = [w for part in data for w in part.weights or map(np.ones, part.lengths)]
    return first.replace(
        runs=[run for part in data for run in part.runs],
        periodic={name: span for part in data for name, span in part.periodic.items()},
        weights=weights if any(part.weights for part in data) else None,
    )


def as_series(values: Any) -> Trajectories:
    """Labels, weights or an observable. With one number a frame, nested lists can only be runs."""
    if isinstance(values, list | tuple) and values and _is_flat_list(values[0]):
        values = [np.asarray(run) for run in values]
    return as_trajectories(values, periodic=False)


def is_one_run(data: Any) -> bool:
    """Whether `data` is a single array, as opposed to a collection of runs."""
    if isinstance(data, list | tuple):
        return len(data) > 0 and np.isscalar(data[0])
    return not isinstance(data, Trajectories)


def default_names(width: int) -> list[str]:
    return list(_numbered(width))


@lru_cache(8)
def _numbered(width: int) -> tuple[str, ...]:
    return tuple(f"x{column}" for column in range(width))


def check_finite(frames: Array, run: Run, start: int, names: Sequence[str]) -> None:
    """Name the first NaN or infinity among `frames`, which begin at frame `start` of `run`."""
    if len(bad := np.argwhere(~np.isfinite(frames))):
        row, column = bad[0]
        file, frame = run.origin(start + int(row))
        raise InputError(
            f"{file}, frame {frame}, column {names[column]}: the value is {frames[row, column]}. "
            "Cut the run before that frame, or leave the column out."
        )


def _as_runs(data: Any) -> list[Run]:
    parts: Any = [data] if is_one_run(data) else data.runs if isinstance(data, Trajectories) else data
    if len(parts) > 1 and all(_is_flat_list(part) and len(part) == len(parts[0]) for part in parts):
        raise InputError(
            f"{len(parts):,} lists of {len(parts[0]):,} number(s) could be frames or runs. Give np.array(X) "
            "if each is a frame, or [np.array(run) for run in X] if each is a run of one column."
        )
    runs = [_as_run(part, f"run {i}") for i, part in enumerate(parts)]
    if not any(run.length and run.width for run in runs):
        raise InputError("The data has no frames.")
    for index, run in enumerate(runs):
        if run.width != runs[0].width:
            raise InputError(f"Run {index} has {run.width} column(s), but run 0 has {runs[0].width}.")
    return runs


def _is_flat_list(values: Any) -> bool:
    return isinstance(values, list | tuple) and is_one_run(values)


def _as_run(values: Any, name: str) -> Run:
    if type(values) is not np.ndarray:  # there may be very many plain arrays, and these checks are slow
        if isinstance(values, Run):
            return values
        if isinstance(values, str | os.PathLike):
            raise InputError(f"{values} is a file name, not frames. Open it with slowmodes.read first.")
        if np.ma.is_masked(values):
            values = np.ma.filled(values.astype(float), np.nan)
    frames = np.asarray(values)
    if frames.dtype.kind not in "fiub":
        raise InputError(f"{name} must hold real numbers, but its type is {frames.dtype}.")
    if frames.ndim not in (1, 2):
        raise InputError(
            f"{name} has shape {frames.shape}; a run is (frames, columns). Give several runs as a list."
        )
    if type(values) is np.memmap and isinstance(values.base, mmap.mmap) and values.mode == "r":
        return FileRun(values)
    return ArrayRun(frames[:, None] if frames.ndim == 1 else frames, name)


def _column_labels(data: Any) -> list[str] | None:
    """The labels of pandas tables, which must agree."""
    parts = data if isinstance(data, list | tuple) else [data]
    labels = {
        tuple(map(str, part.columns)) for part in parts if hasattr(part, "columns") and hasattr(part, "iloc")
    }
    if len(labels) > 1:
        raise InputError(f"The tables have different columns: {' and '.join(map(str, list(labels)[:2]))}.")
    return list(labels.pop()) if labels else None
