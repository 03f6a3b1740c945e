"""Cut a text table into pieces that hold only rows, each with its layout and its line number."""

import gzip
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from slowmodes.data.tables.layout import Format, Layout
from slowmodes.errors import InputError, Note

CHUNK = 2**21  # bytes; enough to hide the cost of a task
_SAMPLE = 200  # rows from which a format may judge its columns


@dataclass(frozen=True)
class Piece:
    """Whole lines, from `line` on. Comments are left as empty lines, so that lines can still be counted."""

    text: bytes
    line: int
    layout: Layout


def as_text(raw: bytes) -> str:
    return raw.decode("utf-8-sig", errors="replace")


def head(path: str) -> list[str]:
    """The first lines, from which the format is told."""
    with closing(_chunks(path, 2**21)) as chunks:
        raw = next(chunks, b"")
    if b"\0" in raw[:1024]:
        raise InputError(
            f"{path} is not a UTF-8 text table, a NumPy file or a known kind of trajectory. "
            "If it is UTF-16 text or a spreadsheet, save it as CSV in UTF-8."
        )
    return as_text(raw).split("\n", 20 * _SAMPLE)[: 20 * _SAMPLE]


def pieces(path: str, form: Format) -> Iterator[Piece]:
    line = 1
    for chunk in _chunks(path, CHUNK):
        if not chunk.endswith(b"\n"):
            end = chunk.rfind(b"\n") + 1
            if form.ends_its_lines and chunk[end:].strip()[:1] not in form.markers:
                form.notes.append(_unfinished(path, line + count_lines(chunk)))
                chunk = chunk[:end]
            chunk += b"\n"
        if (titles := form.preamble - line + 1) > 0:
            *skipped, rest = chunk.split(b"\n", titles)
            chunk = b"\n" * len(skipped) + rest
        held: list[bytes] = []
        first, layout = line, None
        for rows, comment in _stretches(chunk, form):
            count = count_lines(rows)
            before = form.current
            if rows and not rows.isspace():
                # A killed run stops within a line, and its restart writes a header straight after.
                whole = rows[: rows.rfind(b"\n") + 1]
                if before is None and whole.strip():
                    blank = count_lines(rows[: len(rows) - len(rows.lstrip())])
                    before = form.current = form.layout(_sample(whole), line + blank)
            is_header = bool(comment) and form.comment(as_text(comment).strip(), line + count)
            if not rows.endswith(b"\n") and (rest := rows[rows.rfind(b"\n") + 1 :]).strip():
                if is_header:
                    form.notes.append(_unfinished(path, line + count))
                    rows = rows[: -len(rest)]
                elif before is None:
                    before = form.current = form.layout(_sample(rest), line + count)
            if before is not layout and rows and not rows.isspace():
                if layout is not None:
                    yield Piece(b"".join(held), first, layout)
                held, first, layout = [], line, before
            held.append(rows)
            line += count
        if layout is not None:
            yield Piece(b"".join(held), first, layout)


def _stretches(chunk: bytes, form: Format) -> Iterator[tuple[bytes, bytes]]:
    """Rows, each time with the comment that follows them."""
    start = 0
    if any(marker in chunk for marker in form.markers):
        for match in form.comments.finditer(chunk):
            yield chunk[start : match.start()], match[0]
            start = match.end()
    yield chunk[start:], b""


def _chunks(path: str, size: int) -> Generator[bytes, None, None]:
    try:
        with gzip.open(path) if path.lower().endswith(".gz") else Path(path).open("rb") as file:
            mark = b"\xef\xbb\xbf"  # the byte-order mark, which only the first chunk can have
            while chunk := (file.read(size) + file.readline()).removeprefix(mark):
                mark = b""
                yield chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in chunk else chunk
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(
            f"{path} is not a whole gzip file ({error}). Copy it again, or unpack what is left with zcat."
        ) from None


def _sample(rows: bytes) -> list[str]:
    return [as_text(row) for row in rows.lstrip().split(b"\n", _SAMPLE)[:_SAMPLE] if row.strip()]


def count_lines(text: bytes) -> int:
    if len(text) < 4096:
        return text.count(b"\n")
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == 10))  # several times faster


def _unfinished(path: str, line: int) -> Note:
    return Note("unfinished_line", f"{path}: dropped line {line}, which has no end and may be cut short.")
