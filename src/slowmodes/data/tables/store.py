"""Where parsed values are held: in memory while the allowance lasts, then on disk."""

import uuid
from collections.abc import Sequence

import numpy as np

from slowmodes import settings
from slowmodes.arrays import Array
from slowmodes.data.runs import ArrayRun, FileRun, JoinedRun, Origin, Run
from slowmodes.data.storage import ScratchFolder


class Store:
    """One allowance for all the files that are read together."""

    def __init__(self) -> None:
        self.room = settings.current().memory
        self.folder: ScratchFolder | None = None

    def keep(self, values: Array, file: str, first: int = 0) -> Run:
        """Hold (frames, columns) values, which begin at frame `first` of `file`."""
        if values.nbytes <= self.room or not values.size:
            self.room -= values.nbytes
            return ArrayRun(np.ascontiguousarray(values), file, first)
        self.folder = self.folder or ScratchFolder()
        path = self.folder.path / uuid.uuid4().hex
        np.ascontiguousarray(values).tofile(path)
        return _StoredRun(np.memmap(path, values.dtype, "r", shape=values.shape), self.folder, file, first)


class _StoredRun(FileRun):
    """Its frames name the table that they came from, not the scratch file."""

    def __init__(self, mapped: np.memmap, folder: ScratchFolder, file: str, first: int) -> None:
        super().__init__(mapped, folder)
        self.file, self.first = file, first

    def origin(self, frame: int) -> Origin:
        return Origin(self.file, self.first + frame)


class SideBySide(Run):
    """The columns of several runs over the same frames."""

    def __init__(self, parts: Sequence[Run]) -> None:
        self.parts = list(parts)
        self.length, self.width = parts[0].length, sum(part.width for part in parts)

    def read(self, start: int, stop: int) -> Array:
        return np.hstack([part.read(start, stop) for part in self.parts])

    def origin(self, frame: int) -> Origin:
        return self.parts[0].origin(frame)

    def cut(self, start: int, stop: int, step: int = 1) -> Run:
        return SideBySide([part.cut(start, stop, step) for part in self.parts])


def end_to_end(parts: Sequence[Run]) -> Run:
    return parts[0] if len(parts) == 1 else JoinedRun(parts)
