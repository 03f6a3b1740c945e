"""What has been decoded once: a folder for each key, holding files that are whole or absent."""

import hashlib
import io
import os
import re
import shutil
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.storage import ScratchFolder, atomic_write, cache_folder

_FORMAT = 1  # raise it when any cached value would come out differently
_DAY = 86_400
KEPT_DAYS = 30


def digest(*parts: Any) -> str:
    """A key for arrays, and for anything else whose repr says all about it."""
    hasher = hashlib.sha256(bytes([_FORMAT]))
    for part in parts:
        if isinstance(part, np.ndarray):
            part = (part.dtype.str, part.shape, hashlib.sha256(part.tobytes()).digest())
        hasher.update(repr(part).encode() + b"\0")
    return hasher.hexdigest()[:32]


def file_key(path: str) -> str:
    """Changes whenever the file does. Its two ends are included, as some file systems keep coarse times."""
    with Path(path).open("rb") as file:
        status, head = os.fstat(file.fileno()), file.read(512)
        file.seek(max(status.st_size - 512, 0))
        ends = head + file.read(512)
    return digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino, ends)


class FeatureCache:
    """A failure to write is never an error: what is not kept is computed again."""

    def __init__(self, root: Path, owner: ScratchFolder | None = None) -> None:
        self.root, self.owner = root, owner

    @classmethod
    def shared(cls) -> Self:
        """The cache that outlives the process, or a private one where that cannot be written."""
        root = cache_folder() / "features"
        with suppress(OSError):
            root.mkdir(parents=True, exist_ok=True)
            if os.access(root, os.W_OK):
                _prune(root)
                return cls(root)
        return cls.private()

    @classmethod
    def private(cls) -> Self:
        owner = ScratchFolder()
        return cls(owner.path, owner)

    def folder(self, key: str) -> Path:
        """The folder of a key, marked as used."""
        with suppress(OSError):
            os.utime(self.root / key)
        return self.root / key

    def remember(self, key: str, compute: Callable[[], dict[str, Any]]) -> dict[str, Array]:
        """A few small arrays, computed once. The archive's checksums expose a damaged entry."""
        path = self.folder(key) / "facts.npz"
        damaged = (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile)
        with suppress(*damaged), path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            return dict(archive)
        facts: dict[str, Any] = {name: np.asarray(value) for name, value in compute().items()}
        with suppress(OSError), _writing(path) as new:
            np.savez(new, **facts)
        return facts

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "owner": None}


@dataclass(frozen=True)
class Entry:
    """One float32 .npy file of known shape."""

    path: str
    rows: int
    width: int

    def is_whole(self) -> bool:
        size = len(_header(self.rows, self.width)) + 4 * self.rows * self.width
        try:
            return os.stat(self.path).st_size == size  # noqa: PTH116 (asked before every pass; Path is slow)
        except OSError:
            return False

    def read(self, start: int, out: Array) -> bool:
        """Fill `out` with the rows from `start`; False if the entry is absent or damaged."""
        header = _header(self.rows, self.width)
        with suppress(OSError), Path(self.path).open("rb") as file:
            if self.is_whole() and file.read(len(header)) == header:
                file.seek(len(header) + 4 * start * self.width)
                return file.readinto(out.data) == out.nbytes
        return False

    def write(self, values: Array) -> None:
        with suppress(OSError), _writing(Path(self.path)) as file:
            file.write(_header(self.rows, self.width))
            file.write(np.ascontiguousarray(values, np.float32).data)
            # Without this, a power cut can leave a file of the right size that holds zeros.
            file.flush()
            os.fsync(file.fileno())


@contextmanager
def _writing(path: Path) -> Iterator[BinaryIO]:
    path.parent.mkdir(exist_ok=True)
    with atomic_write(path) as file:
        yield file


@lru_cache(maxsize=1024)
def _header(rows: int, width: int) -> bytes:
    header = io.BytesIO()
    fields = {"descr": np.dtype(np.float32).str, "fortran_order": False, "shape": (rows, width)}
    np.lib.format.write_array_header_1_0(header, fields)
    return header.getvalue()


def _prune(root: Path) -> None:
    """At most once a day, delete the keys that have long been unused."""
    marker, now = root / "pruned", time.time()
    with suppress(OSError):
        if marker.exists() and now - marker.stat().st_mtime < _DAY:
            return
        marker.touch()
        for folder in root.iterdir():
            if re.fullmatch("[0-9a-f]{32}", folder.name) and now - folder.stat().st_mtime > KEPT_DAYS * _DAY:
                shutil.rmtree(folder, ignore_errors=True)
