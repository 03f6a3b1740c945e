"""What an MD file holds, found from its headers and its last frame: length, atoms and time stamps."""

import os
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import mdtraj as md
import numpy as np

from slowmodes.arrays import Array
from slowmodes.data import md_files
from slowmodes.data.feature_cache import FeatureCache, file_key
from slowmodes.data.recording import Recording
from slowmodes.data.runs import Run
from slowmodes.errors import InputError, Note


@dataclass(frozen=True)
class Survey:
    """One file.

    path, source: the file as the user named it, and as any process can find it.
    offsets: the first byte of each frame; empty in formats that need none.
    stamps: in ps. The first and last if they are `even`, otherwise all; none if the file has none.
    numbered: whether the stamps are merely frame numbers.
    """

    path: str
    source: str
    key: str
    n_bytes: int
    n_frames: int
    n_atoms: int
    offsets: Array
    stamps: Array
    even: bool
    numbered: bool
    truncated: bool

    def offset(self, frame: int) -> int:
        return int(self.offsets[frame]) if len(self.offsets) else -1

    def frame(self, frame: int, atoms: Array | None = None) -> md.Trajectory:
        return md_files.read_frames(self.source, frame, 1, atoms, self.offset(frame))

    def recording(self, run: Run, names: list[str]) -> Recording:
        found = Recording(self.path, md_files.kind_of(self.path), [run], names)
        if self.truncated:
            message = f"{self.path} is cut short; its {self.n_frames:,} whole frame(s) are used."
            found.notes.append(Note("truncated", message))
        if self.numbered:
            message = (
                f"{self.path}: the time stamps are 0, 1, 2, ..., which is what converters write when they "
                "know no times. Give the frame interval with --dt (dt= in Python)."
            )
            found.notes.append(Note("no_times", message))
        elif self.even:
            first, last = self.stamps.tolist()
            steps = self.n_frames - 1
            found.interval = _shortest((last - first) / steps, _resolution(self.stamps) / steps)
            found.spans = [(first, last)]
        elif len(self.stamps):
            found.divide(self.stamps, _resolution(self.stamps))
        found.time_unit = None if found.interval is None else "ps"
        return found


def survey(path: str | os.PathLike[str], cache: FeatureCache) -> Survey:
    path = os.fspath(path)
    source = str(Path(path).absolute())
    try:
        key = file_key(source)
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}.") from error
    facts = cache.remember(key, partial(_examine, source))
    fields: dict[str, Any] = {name: value if value.ndim else value.item() for name, value in facts.items()}
    return Survey(path, source, key, **fields)


def _examine(path: str) -> dict[str, Any]:
    kind, size = md_files.kind_of(path), Path(path).stat().st_size
    if not size:
        raise InputError(f"{path} is empty. Leave it out.")
    with md_files.silenced(), md_files.opened(path) as reader:
        n_frames = len(reader)
        offsets = np.array(reader.offsets if kind in ("XTC", "TRR") else [], dtype=np.int64)
        truncated = kind == "DCD" and _claimed_frames(path) > n_frames
        if len(offsets) and not _is_readable(reader, offsets[-1]):
            n_frames, offsets, truncated = n_frames - 1, offsets[:-1], True
        if not n_frames:
            raise InputError(f"{path} holds no whole frame. Leave it out.")
        last = md_files.read_from(reader, n_frames - 1, 1, None, offsets[-1] if len(offsets) else -1)
        if kind == "TRR":  # every frame is looked at, as any may lack coordinates
            stamped = _trr_stamps(path, offsets).__getitem__
        elif kind == "XTC":
            stamped = partial(_xtc_stamps, path, offsets)
        else:
            stamped = partial(_stored_stamps, reader)
        # A DCD header has a time step, but too many programs leave it at its default.
        times = _times(None if kind == "DCD" else stamped, n_frames)
    facts = {"n_bytes": size, "n_frames": n_frames, "n_atoms": last.n_atoms, "truncated": truncated}
    return {**facts, "offsets": offsets, **times}


def _times(stamped: Callable[[Any], Array] | None, n_frames: int) -> dict[str, Any]:
    """`stamped` gives the (time, MD step) of some frames. A few on one line vouch for the rest."""
    unknown = {"stamps": np.empty(0), "even": False, "numbered": False}
    if stamped is None or n_frames < 2:
        return unknown
    frames = np.unique([1, n_frames - 2, *np.linspace(0, n_frames - 1, 17).astype(int)])
    times, steps = stamped(frames).T
    if not np.isfinite(times).all():
        return unknown
    if np.array_equal(times, frames) and (np.array_equal(steps, frames) or not steps.any()):
        return {**unknown, "numbered": True}
    interval = (times[-1] - times[0]) / (n_frames - 1)
    stray = np.abs(times - times[0] - interval * frames).max()
    if interval > 0 and stray <= 2 * _resolution(times) + 0.01 * interval:
        return {**unknown, "stamps": times[[0, -1]], "even": True}
    times = stamped(range(n_frames))[:, 0]
    return {**unknown, "stamps": times} if np.isfinite(times).all() else unknown


def _resolution(stamps: Array) -> float:
    return float(np.spacing(np.float32(np.abs(stamps).max())))


def _shortest(value: float, error: float) -> float:
    """The number of fewest digits within `error`, so that early and late files agree on their interval."""
    rounded = [float(f"{value:.{digits}g}") for digits in range(1, 7)]
    return next((near for near in rounded if abs(near - value) <= error), rounded[-1])


def _is_readable(reader: Any, offset: int) -> bool:
    try:
        md_files.read_from(reader, 0, 1, None, offset)
    except (RuntimeError, EOFError):
        return False
    return True


def _claimed_frames(path: str) -> int:
    """A DCD file begins with a record length of 84, "CORD" and its number of frames."""
    (head,) = _heads(path, np.zeros(1, dtype=int), 12)
    return int.from_bytes(head[8:], "little" if head[0] == 84 else "big") if head[4:8] == b"CORD" else 0


def _xtc_stamps(path: str, offsets: Array, frames: Sequence[int]) -> Array:
    """A frame begins with a magic number, the atom count, the step and the time."""
    fields = np.array([struct.unpack(">iiif", head) for head in _heads(path, offsets[frames], 16)])
    if np.ptp(fields[:, :2], axis=0).any():
        raise ValueError("its frames differ in their number of atoms")
    return fields[:, [3, 2]]


def _trr_stamps(path: str, offsets: Array) -> Array:
    """From byte 52 of a frame: bytes of coordinates, velocities and forces; atoms, step, energies, time."""
    stamps = []
    for frame, head in enumerate(_heads(path, offsets, 84)):
        coordinates, _, _, atoms, step = struct.unpack_from(">5i", head, 52)
        if not coordinates:
            raise InputError(
                f"{path}: frame {frame} holds velocities or forces but no coordinates. "
                "Convert the file to XTC with gmx trjconv."
            )
        stamps.append((*struct.unpack_from(">d" if coordinates == 24 * atoms else ">f", head, 76), step))
    return np.array(stamps)


def _stored_stamps(reader: Any, frames: Sequence[int]) -> Array:
    """NetCDF and HDF5 keep times, if any, and no steps."""
    times: list[float] = []
    for start, count in [(0, len(frames))] if isinstance(frames, range) else [(i, 1) for i in frames]:
        reader.seek(int(start))
        stored = reader.read(count, atom_indices=[0])[1]
        times += [np.nan] * count if stored is None else stored.tolist()
    return np.column_stack([times, np.zeros(len(times))]).astype(float)


def _heads(path: str, offsets: Array, size: int) -> list[bytes]:
    heads = []
    with Path(path).open("rb", buffering=0) as file:
        for offset in offsets.tolist():
            file.seek(offset)
            heads.append(file.read(size))
    return heads
