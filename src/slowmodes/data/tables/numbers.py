"""Rows of text to numbers. pandas parses what is regular; anything else is read, or refused, line by line."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.tables.layout import Layout, fault
from slowmodes.data.tables.scan import Piece, as_text

MISSING = frozenset({"", "na", "n/a", "#n/a", "null", "none"})
_NUMBER = {
    ".": re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)([ed][+-]?\d+)?|nan|inf|infinity)", re.I | re.A),
    ",": re.compile(r"[+-]?(\d+(,\d+)?([ed][+-]?\d+)?|nan|inf|infinity)", re.I | re.A),
}
_WORD = re.compile(r'"[^"]*"|\S+')
_SMALL = 2**15  # bytes that Python reads in less time than pandas takes to start


@dataclass(frozen=True)
class Task:
    """Parse `columns` of a piece as numbers, and the column `label`, if any, as text."""

    path: str
    piece: Piece
    columns: list[int]
    label: int | None = None


@dataclass(frozen=True)
class Parsed:
    """values: (rows, columns). empty_rows: those with separators and nothing else, which are skipped."""

    values: Array
    labels: Array | None = None
    empty_rows: int = 0


def parse(task: Task) -> Parsed:
    text, ignored = task.piece.text, task.piece.layout.ignored
    if ignored:
        text = text.translate(bytes.maketrans(ignored, b" " * len(ignored)))
    if not text.endswith(b"\n"):
        text += b"\n"
    return (len(text) > _SMALL and _at_once(text, task)) or _line_by_line(text, task)


def split(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return [word.strip('"') for word in _WORD.findall(line)] if '"' in line else line.split()
    if '"' in line and len(line) < csv.field_size_limit():
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    return [cell.strip() for cell in line.split(separator)]


def number(cell: str, decimal: str = ".") -> float | None:
    """The value of a cell, with Fortran's 1D3 and a typeset minus allowed; None where it is no number."""
    cell = cell.replace("−", "-")
    if not _NUMBER[decimal].fullmatch(cell):
        return None
    return float(cell.replace(",", ".").lower().replace("d", "e"))


def counts_evenly(values: Sequence[float | None] | Array, least: int) -> bool:
    """Whether at least `least` values advance as a clock does, but for a few restarts."""
    stamps = np.array(values, dtype=float)
    if len(stamps) < least or not (np.abs(stamps) < 1e100).all():
        return False
    steps = np.diff(stamps)
    usual = np.median(steps)
    return bool(usual > 0 and np.mean(np.abs(steps - usual) <= 0.05 * usual) >= 0.8)


def _at_once(text: bytes, task: Task) -> Parsed | None:
    import pandas as pd

    layout = task.piece.layout
    if (rows := _regular_rows(text, layout)) is None:
        return None
    types: dict[int, type] = dict.fromkeys(task.columns, float)
    if task.label is not None:
        types[task.label] = str
    try:
        table = pd.read_csv(
            io.BytesIO(text),
            sep=layout.separator or r"\s+",
            decimal=layout.decimal,
            header=None,
            usecols=list(types),
            dtype=types if task.label is not None else float,
            na_filter=False,
            low_memory=False,
        )
    except (ValueError, TypeError, IndexError):
        return None
    if len(table) != rows:
        return None
    values = np.empty((rows, len(task.columns)))
    for position, column in enumerate(task.columns):
        values[:, position] = table[column].to_numpy()
    return Parsed(values, None if task.label is None else table[task.label].to_numpy(dtype=str))


def _regular_rows(text: bytes, layout: Layout) -> int | None:
    """The number of rows, if each has the right number of cells. pandas would pad or cut the others."""
    if b"\0" in text:  # left by a crash, and the end of a number to pandas
        return None
    raw = np.frombuffer(text, np.uint8)
    ends = np.flatnonzero(raw == 10)
    if layout.separator is None:
        filled = raw > 32
        marks, expected = filled[:-1] > filled[1:], len(layout.names)
    else:
        marks, expected = raw == ord(layout.separator), len(layout.names) - 1
    counts = np.diff(_set_before(marks, ends), prepend=0)
    blank = counts == 0 if layout.separator is None else np.diff(ends, prepend=-1) == 1
    return int(np.count_nonzero(~blank)) if (blank | (counts == expected)).all() else None


def _set_before(marks: Array, positions: Array) -> Array:
    """How many of `marks` are set before each position. Counting 64 at a time makes the check nearly free."""
    packed = np.packbits(marks, bitorder="little")
    words = np.concatenate([packed, np.zeros(16 - len(packed) % 8, np.uint8)]).view("<u8")
    word, bit = positions >> 6, (positions & 63).astype(np.uint64)
    return np.cumsum(np.bitwise_count(words), dtype=np.int64)[word] - np.bitwise_count(words[word] >> bit)


def _line_by_line(text: bytes, task: Task) -> Parsed:
    layout, width = task.piece.layout, len(task.piece.layout.names)
    rows, labels, empty = [], [], 0
    for line, row in enumerate(as_text(text).split("\n"), task.piece.line):
        if not row.strip():
            continue
        cells = split(row, layout.separator)
        if not any(cells) and width > 1:
            empty += 1
            continue
        if len(cells) < width or any(cells[width:]):
            raise fault(
                task.path,
                line,
                f"{len(cells)} value(s) where the table has {width} column(s): {row.strip()[:60]!r}. "
                "Mend or delete the line.",
            )
        rows.append([_value(cells[column], column, task, line) for column in task.columns])
        if task.label is not None:
            labels.append(cells[task.label])
    values = np.array(rows, dtype=float).reshape(len(rows), len(task.columns))
    return Parsed(values, None if task.label is None else np.array(labels, dtype=str), empty)


def _value(cell: str, column: int, task: Task, line: int) -> float:
    layout = task.piece.layout
    if (value := number(cell, layout.decimal)) is not None:
        return value
    if cell.lower() in MISSING:
        return np.nan
    name = layout.names[column]
    if cell == name:
        raise fault(task.path, line, "the header comes again. Put each run in a file of its own.")
    raise fault(
        task.path,
        line,
        f"{cell[:40]!r} in column {name} is not a number such as -1234{layout.decimal}5. "
        "Mend the line, or leave the column out with --columns (columns= in Python).",
    )
