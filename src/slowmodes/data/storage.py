"""Where slowmodes keeps files of its own, and how any file is written whole or not at all."""

import os
import shutil
import tempfile
import uuid
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """$SLOWMODES_CACHE, or the user's cache folder. On a cluster, every worker must see it."""
    return Path(os.environ.get("SLOWMODES_CACHE") or user_cache_path("slowmodes")).absolute()


class ScratchFolder:
    """A private folder that is deleted when nothing refers to it, or when Python exits."""

    def __init__(self) -> None:
        parent = cache_folder() / "scratch"
        try:
            parent.mkdir(parents=True, exist_ok=True)
            self.path = Path(tempfile.mkdtemp(dir=parent))
        except OSError:  # an unwritable cache must not stop an analysis
            self.path = Path(tempfile.mkdtemp(prefix="slowmodes-"))
        weakref.finalize(self, _remove, self.path, os.getpid())


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only once it is complete."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _remove(path: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked child must leave its parent's files alone
        shutil.rmtree(path, ignore_errors=True)
