"""A run: consecutive frames that can be read in any range, wherever they are kept."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from slowmodes.arrays import Array
from slowmodes.errors import InputError


class Origin(NamedTuple):
    """Where a frame came from. `frame` counts from 0 within the file, before any stride."""

    file: str
    frame: int


@dataclass(frozen=True)
class Job:
    """Decoding that must happen once before a run is read. It can be sent to another process."""

    key: str
    work: Callable[[], None]
    n_bytes: int


class Run(ABC):
    """`length` frames of `width` columns."""

    length: int
    width: int

    @abstractmethod
    def read(self, start: int, stop: int) -> Array:
        """Frames [start, stop) as a (frames, columns) array, which the caller must not change."""

    @abstractmethod
    def origin(self, frame: int) -> Origin: ...

    def take(self, frames: Array) -> Array:
        """A few scattered frames."""
        if self.length * self.width <= 2**20:
            return self.read(0, self.length)[frames]
        return np.concatenate([self.read(frame, frame + 1) for frame in frames.tolist()])

    def jobs(self) -> list[Job]:
        """The decoding still to do. `read` works without it, but on one core."""
        return []

    def cut(self, start: int, stop: int, step: int = 1) -> "Run":
        """Every `step`-th frame of [start, stop), without reading any."""
        frames = range(self.length)[start:stop:step]
        return self if len(frames) == self.length else SlicedRun(self, frames)


class ArrayRun(Run):
    """Frames in memory. Frame i is frame `first + step * i` of `file`."""

    def __init__(self, frames: Array, file: str, first: int = 0, step: int = 1) -> None:
        self.frames, self.file, self.first, self.step = frames, file, first, step
        self.length, self.width = frames.shape

    def read(self, start: int, stop: int) -> Array:
        return self.frames[start:stop]

    def origin(self, frame: int) -> Origin:
        return Origin(self.file, self.first + self.step * frame)

    def cut(self, start: int, stop: int, step: int = 1) -> Run:
        return ArrayRun(self.frames[start:stop:step], self.file, self.origin(start).frame, self.step * step)


class FileRun(Run):
    """A binary array on disk. It is read, not mapped, so that resident memory stays at one block."""

    def __init__(self, mapped: Any, owner: Any = None) -> None:
        self.path, self.offset, self.dtype = str(mapped.filename), mapped.offset, mapped.dtype
        self.length, self.width = len(mapped), mapped.size // max(len(mapped), 1)
        self.by_rows = mapped.flags.c_contiguous
        self.owner = owner  # keeps a temporary folder alive

    def read(self, start: int, stop: int) -> Array:
        if not self.by_rows:
            shape = (self.length, self.width)
            return np.array(
                np.memmap(self.path, self.dtype, "r", self.offset, shape, "F")[start:stop], order="C"
            )
        count = (stop - start) * self.width
        skip = self.offset + start * self.width * self.dtype.itemsize
        values = np.fromfile(self.path, self.dtype, count, offset=skip)
        if len(values) < count:
            raise InputError(f"{self.path} ends before frame {stop}: it changed after it was opened.")
        return values.reshape(-1, self.width)

    def origin(self, frame: int) -> Origin:
        return Origin(self.path, frame)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "owner": None}


class SlicedRun(Run):
    """Evenly spaced frames of another run, and optionally some of its columns."""

    def __init__(self, run: Run, frames: range, columns: Sequence[int] | None = None) -> None:
        self.run, self.frames, self.columns = run, frames, columns
        self.length, self.width = len(frames), run.width if columns is None else len(columns)

    def read(self, start: int, stop: int) -> Array:
        wanted = self.frames[start:stop]
        if not wanted:
            return np.empty((0, self.width))
        # A stride multiplies what is read, so read it in parts of the usual size.
        size = len(wanted) if wanted.step == 1 else max(1, 2**21 // (wanted.step * self.run.width))
        parts = (wanted[i : i + size] for i in range(0, len(wanted), size))
        chosen = slice(None) if self.columns is None else list(self.columns)
        return _joined(
            [np.ascontiguousarray(self.run.read(p[0], p[-1] + 1)[:: p.step, chosen]) for p in parts]
        )

    def origin(self, frame: int) -> Origin:
        return self.run.origin(self.frames.start + self.frames.step * frame)

    def jobs(self) -> list[Job]:
        return self.run.jobs()


class JoinedRun(Run):
    """Runs that continue one another."""

    def __init__(self, parts: Sequence[Run]) -> None:
        self.parts = list(parts)
        self.edges = [0, *accumulate(part.length for part in parts)]
        self.length, self.width = self.edges[-1], parts[0].width

    def _covering(self, start: int, stop: int) -> Iterator[tuple[Run, int, int]]:
        first = int(np.searchsorted(self.edges, start, side="right")) - 1
        for index in range(first, len(self.parts)):
            edge, part = self.edges[index], self.parts[index]
            if edge >= stop:
                return
            yield part, max(start - edge, 0), min(stop - edge, part.length)

    def read(self, start: int, stop: int) -> Array:
        parts = [part.read(a, b) for part, a, b in self._covering(start, stop)]
        return _joined(parts) if parts else np.empty((0, self.width))

    def origin(self, frame: int) -> Origin:
        part, local, _ = next(self._covering(frame, frame + 1))
        return part.origin(local)

    def jobs(self) -> list[Job]:
        return [job for part in self.parts for job in part.jobs()]

    def cut(self, start: int, stop: int, step: int = 1) -> Run:
        parts = [part.cut(a, b) for part, a, b in self._covering(start, stop)]
        if step > 1 or not parts:
            return super().cut(start, stop, step)
        return parts[0] if len(parts) == 1 else JoinedRun(parts)


class DerivedRun(Run):
    """Values computed from the frames of `source`, whose origins they keep."""

    def __init__(self, values: Run, source: Run) -> None:
        self.values = values
        self.source: Run | None = source
        self.length, self.width = values.length, values.width

    def read(self, start: int, stop: int) -> Array:
        return self.values.read(start, stop)

    def origin(self, frame: int) -> Origin:
        return (self.source or self.values).origin(frame)

    def cut(self, start: int, stop: int, step: int = 1) -> Run:
        source = self.source or self.values
        return DerivedRun(self.values.cut(start, stop, step), source.cut(start, stop, step))

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "source": None}  # the source may be far larger than the values


def _joined(parts: list[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
