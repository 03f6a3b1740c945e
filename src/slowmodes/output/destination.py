"""A folder of results that changes all at once, and in which only slowmodes' own files are ever replaced."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from slowmodes.errors import InputError

MANIFEST = ".slowmodes.json"  # the checksum of each file that was written


def check(folder: Path, patterns: Sequence[str]) -> None:
    """Refuse at once, not after an hour's work, a folder that files of these names cannot go into."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"The results cannot go into {folder}: {nearest} is not a folder.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"The results cannot go into {folder}: {nearest} cannot be written to.")
    found = [path for pattern in patterns for path in folder.glob(pattern)]
    _check_names(folder, [*patterns, *(path.relative_to(folder).as_posix() for path in found)], _own(folder))


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """An empty folder to write into. If all goes well, its files then replace the earlier results."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.is_dir())
    with tempfile.TemporaryDirectory(prefix=".slowmodes-", dir=nearest) as name:
        new, old = Path(name, "new"), Path(name, "old")
        new.mkdir()
        yield new
        files = [path.relative_to(new).as_posix() for path in sorted(new.rglob("*")) if path.is_file()]
        (new / MANIFEST).write_text(json.dumps({file: _checksum(new / file) for file in files}, indent=1))
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            new.rename(folder)
            return
        own = _own(folder)
        _check_names(folder, files, own)
        earlier = [*own, MANIFEST] if (folder / MANIFEST).exists() else own
        _move_all(
            [*((folder / f, old / f) for f in earlier), *((new / f, folder / f) for f in [MANIFEST, *files])]
        )
        for emptied in {(folder / file).parent for file in own} - {folder}:
            with suppress(OSError):
                emptied.rmdir()


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    begun = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            begun.append((source, target))
            shutil.move(source, target)
    except BaseException:  # Ctrl-C too
        for source, target in reversed(begun):
            if not source.exists():
                shutil.move(target, source)
        raise


def _own(folder: Path) -> list[str]:
    """The files that are still as slowmodes wrote them."""
    try:
        listed = dict(json.loads((folder / MANIFEST).read_text()))
    except (OSError, ValueError, TypeError):
        return []
    inside = (file for file in listed if ".." not in Path(file).parts and not Path(file).is_absolute())
    return [file for file in inside if (folder / file).is_file() and _checksum(folder / file) == listed[file]]


def _check_names(folder: Path, files: Sequence[str], own: list[str]) -> None:
    for file in files:
        path = folder / file
        blocked = path.parent if os.path.lexists(path.parent) and not path.parent.is_dir() else None
        if blocked or (os.path.lexists(path) and file not in own):
            raise InputError(
                f"{blocked or path} is in the way: slowmodes did not write it, or it has been changed since. "
                "Move it, or choose another --out. Nothing was overwritten."
            )


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
