"""From what the user typed to a list of files: patterns, list files and repeats."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from slowmodes.errors import InputError, Note

_MEMBER = re.compile(r"(.*\.npz):(.+)", re.I)


def are_paths(given: Any) -> bool:
    if isinstance(given, list | tuple):
        return all(isinstance(item, str | os.PathLike) for item in given)
    return isinstance(given, str | os.PathLike)


def expand(given: Any) -> tuple[list[str], list[Note]]:
    """Each file once, in the order given. The matches of a pattern are sorted so that run2 precedes run10."""
    files: dict[tuple[Path, str | None], str] = {}
    repeats = []
    for item in given if isinstance(given, list | tuple) else [given]:
        for path in _files(os.fspath(item), Path(), ()):
            file, key = split_member(path)
            if (identity := (Path(file).resolve(), key)) in files:
                repeats.append(path)
            files.setdefault(identity, path)
    if not files:
        raise InputError("No input files were given. If they came from a pattern, it matched nothing.")
    notes = []
    if repeats:
        more = f", as were {len(repeats) - 1} more" if len(repeats) > 1 else ""
        notes.append(Note("repeated_file", f"{repeats[0]} was given again{more}. Each file is used once."))
    return list(files.values()), notes


def split_member(path: str) -> tuple[str, str | None]:
    """`runs.npz:name` is one array of an archive."""
    match = _MEMBER.fullmatch(path)
    return (match[1], match[2]) if match and not Path(path).exists() else (path, None)


def _files(item: str, folder: Path, lists: tuple[Path, ...]) -> Iterator[str]:
    path = folder / os.path.expanduser(item)  # noqa: PTH111 (Path's own raises on an unknown user)
    if Path(split_member(str(path))[0]).is_file():
        yield str(path)
    elif item.startswith("@"):
        yield from _listed(folder / item[1:], lists)
    elif path.is_dir():
        raise InputError(f"{path} is a folder. Name the files in it, as in '{path / '*.xtc'}'.")
    elif path.exists():
        raise InputError(f"{path} is not an ordinary file. Save its contents to one first.")
    else:
        pattern = Path(glob.escape(str(folder))) / os.path.expanduser(item)  # noqa: PTH111
        found = [name for name in glob.glob(str(pattern), recursive=True) if Path(name).is_file()]  # noqa: PTH207
        if not found:
            missing = f"No file matches {path}" if glob.escape(item) != item else f"There is no file {path}"
            raise InputError(missing + (f", which {lists[-1]} lists." if lists else "."))
        yield from sorted(found, key=_natural)


def _listed(path: Path, lists: tuple[Path, ...]) -> Iterator[str]:
    if not path.is_file():
        raise InputError(f"There is no file {path} to list the inputs.")
    if path.resolve() in lists:
        raise InputError(f"{path} lists itself.")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    items = [line.strip() for line in text.splitlines() if line.strip()[:1] not in "#"]
    if not items or "\0" in text:
        raise InputError(f"{path} must list the input files as UTF-8 text, one on each line.")
    for item in items:
        yield from _files(item, path.parent, (*lists, path.resolve()))


def _natural(name: str) -> list[str | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name))]
