"""The features of one MD file as a run, decoded chunk by chunk and kept in the cache."""

import os
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data import md_files
from slowmodes.data.feature_cache import Entry, FeatureCache, digest, file_key
from slowmodes.data.features.base import Calculator
from slowmodes.data.md_survey import Survey
from slowmodes.data.runs import Job, Origin, Run
from slowmodes.errors import InputError

# A chunk holds at most this many atom positions and feature values, or else one frame.
CHUNK_ATOMS = 2**22
CHUNK_VALUES = 2**21


@dataclass(frozen=True)
class Chunk:
    """All that another process needs to decode some frames."""

    source: str
    key: str
    start: int
    offset: int
    calculator: Calculator
    entry: Entry

    def decode(self) -> Array:
        check_unchanged(self.source, self.key)
        frames = md_files.read_frames(
            self.source, self.start, self.entry.rows, self.calculator.atoms, self.offset
        )
        check_unchanged(self.source, self.key)
        values = self.calculator(frames)
        self.entry.write(values)
        return values

    def work(self) -> None:
        self.decode()


class MDRun(Run):
    """Every frame of a file. It holds neither frames nor the topology, so it is cheap to send."""

    def __init__(self, found: Survey, calculator: Calculator, features_key: str, cache: FeatureCache) -> None:
        self.path, self.source, self.key = found.path, found.source, found.key
        self.length, self.width = found.n_frames, calculator.width
        self.calculator, self.cache = calculator, cache
        self.size = max(1, min(CHUNK_ATOMS // found.n_atoms, CHUNK_VALUES // self.width))
        self.offsets = [found.offset(start) for start in range(0, self.length, self.size)]
        self.frame_bytes = found.n_bytes // self.length
        self.folder = str(cache.folder(digest(found.key, features_key, self.size)))

    def read(self, start: int, stop: int) -> Array:
        stop = min(stop, self.length)
        values = np.empty((max(stop - start, 0), self.width), np.float32)
        frame = start
        while frame < stop:
            index, skip = divmod(frame, self.size)
            part = values[frame - start : (index + 1) * self.size - start]
            if not self._entry(index).read(skip, part):
                part[:] = self._chunk(index).decode()[skip : skip + len(part)]
            frame += len(part)
        return values

    def origin(self, frame: int) -> Origin:
        return Origin(self.path, frame)

    def jobs(self) -> list[Job]:
        missing = (self._chunk(i) for i in range(len(self.offsets)) if not self._entry(i).is_whole())
        return [Job(chunk.entry.path, chunk.work, chunk.entry.rows * self.frame_bytes) for chunk in missing]

    def _entry(self, index: int) -> Entry:
        rows = min(self.size, self.length - index * self.size)
        return Entry(f"{self.folder}{os.sep}{index}.npy", rows, self.width)

    def _chunk(self, index: int) -> Chunk:
        start, offset = index * self.size, self.offsets[index]
        return Chunk(self.source, self.key, start, offset, self.calculator, self._entry(index))


def check_unchanged(path: str, key: str) -> None:
    with suppress(OSError):
        if file_key(path) == key:
            return
    raise InputError(
        f"{path} changed or went missing after it was opened. Read it again; "
        "if a simulation is still writing it, analyse a copy."
    )
