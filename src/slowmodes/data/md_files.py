"""MDTraj's five trajectory readers behind one call, in nm and ps, without their chatter."""

import ctypes
import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import mdtraj as md
import numpy as np
from mdtraj.utils.unitcell import lengths_and_angles_to_tilt_factors

from slowmodes.arrays import Array
from slowmodes.data.md import KINDS
from slowmodes.errors import InputError

_READERS = {
    "XTC": md.formats.XTCTrajectoryFile,
    "TRR": md.formats.TRRTrajectoryFile,
    "DCD": md.formats.DCDTrajectoryFile,
    "NetCDF": md.formats.NetCDFTrajectoryFile,
    "HDF5": md.formats.HDF5TrajectoryFile,
}
_SMALLEST_BOX = 0.4  # nm; programs write a box of 0 or of 1 Å to say that there is none
_lock = threading.RLock()  # HDF5, the warning filters and the output streams all belong to the process


class Frames(md.Trajectory):
    """MDTraj's geometry asks for the box vectors, whose check in Python costs four times the decoding."""

    def _box(self) -> Array | None:
        if self.unitcell_lengths is None or self.unitcell_angles is None:
            return None
        cell = np.hstack([self.unitcell_lengths, self.unitcell_angles]).astype(float)
        box = np.zeros((len(cell), 3, 3), np.float32)
        box[:, [0, 1, 2, 1, 2, 2], [0, 1, 2, 0, 0, 1]] = lengths_and_angles_to_tilt_factors(*cell.T).T
        box[np.abs(box) < 1e-6] = 0
        return box

    unitcell_vectors = md.Trajectory.unitcell_vectors.getter(_box)


def kind_of(path: str) -> str:
    if (suffix := Path(path).suffix.lower()) not in KINDS:
        raise InputError(f"{path} is not a trajectory: its name must end in {', '.join(KINDS)}.")
    return KINDS[suffix]


@contextmanager
def opened(path: str) -> Iterator[Any]:
    """MDTraj's reader. It raises errors of many types for a bad file; all become `InputError`."""
    kind = kind_of(path)
    with _lock, warnings.catch_warnings(action="ignore"):
        try:
            with silenced() if kind == "DCD" else ExitStack():
                reader = _READERS[kind](path)
            with reader:
                yield reader
        except (InputError, MemoryError):
            raise
        except Exception as error:
            cause = (str(error).strip() or type(error).__name__).splitlines()[-1]
            raise InputError(
                f"{path} cannot be read as {kind}: it is damaged, cut short or of another format ({cause}). "
                "Copy it again, or leave it out."
            ) from error


def read_frames(path: str, start: int, count: int, atoms: Array | None, offset: int = -1) -> md.Trajectory:
    """`count` frames without a topology. `offset` is the byte at which `start` begins, in XTC and TRR."""
    with opened(path) as reader:
        return read_from(reader, start, count, atoms, offset)


def read_from(reader: Any, start: int, count: int, atoms: Array | None, offset: int = -1) -> md.Trajectory:
    if offset >= 0:  # spares the reader a scan of the whole file
        reader.offsets, start = np.array([offset], dtype=np.int64), 0
    reader.seek(start)
    fields = reader.read(count, atom_indices=atoms)
    if len(fields[0]) != count:
        raise EOFError("it ends within a frame")
    scale = np.float32(0.1 if reader.distance_unit == "angstroms" else 1)
    frames = Frames(np.multiply(fields[0], scale, dtype=np.float32, order="C"), None)
    if isinstance(reader, _READERS["XTC"] | _READERS["TRR"]):
        frames.unitcell_vectors = fields[3]
    else:
        lengths, angles = fields[1:3] if isinstance(reader, _READERS["DCD"]) else fields[2:4]
        if lengths is not None and angles is not None:
            frames.unitcell_lengths, frames.unitcell_angles = lengths * scale, np.array(angles, np.float32)
    return without_dummy_box(frames)


def without_dummy_box(frames: md.Trajectory) -> md.Trajectory:
    if frames.unitcell_lengths is not None and not np.all(frames.unitcell_lengths > _SMALLEST_BOX):
        frames.unitcell_vectors = None
    return frames


def take_atoms(frames: md.Trajectory, atoms: Array) -> md.Trajectory:
    """A copy of some atoms, without the cost of cutting a topology."""
    return Frames(frames.xyz.take(atoms, axis=1), None, None, frames.unitcell_lengths, frames.unitcell_angles)


@contextmanager
def silenced() -> Iterator[None]:
    """Discard what C code prints, which `contextlib.redirect_stdout` does not reach."""
    with _lock, ExitStack() as stack:
        sink = stack.enter_context(Path(os.devnull).open("wb"))
        _c_library().fflush(None)
        for stream in (1, 2):
            with suppress(OSError):  # the stream is closed
                saved = os.dup(stream)
                stack.callback(os.close, saved)
                stack.callback(os.dup2, saved, stream)
                os.dup2(sink.fileno(), stream)
        stack.callback(_c_library().fflush, None)
        yield


@cache
def _c_library() -> ctypes.CDLL:
    return ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)
