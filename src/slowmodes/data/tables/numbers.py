"""Rows of text to numbers. What a quick parser leaves is read, or refused, line by line."""

import csv
import io
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.tables.layout import fault
from slowmodes.data.tables.scan import Piece, as_text, count_lines

MISSING = frozenset({"", "na", "n/a", "#n/a", "null", "none"})
_NUMBER = {
    ".": re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)([ed][+-]?\d+)?|nan|inf|infinity)", re.I | re.A),
    ",": re.compile(r"[+-]?(\d+(,\d+)?([ed][+-]?\d+)?|nan|inf|infinity)", re.I | re.A),
}
_WORD = re.compile(r'"[^"]*"|\S+')
_SMALL = 2**12  # bytes, which are read line by line at once
_WORTH_NUMBA = 20e6  # bytes, which NumPy's parser reads in the time that Numba takes to start
_read_by_numpy = 0
_LONGEST_LABEL = 16


@dataclass(frozen=True)
class Task:
    """Parse `columns` of a piece as numbers, and the column `label`, if any, as bytes."""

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
    quick = len(text) > _SMALL and (_with_numpy(text, task) or _at_once(text, task))
    return quick or _line_by_line(text, task)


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


def _with_numpy(text: bytes, task: Task) -> Parsed | None:
    """Rows of nothing but numbers, until Numba has started or there is enough text to start it for."""
    global _read_by_numpy
    layout = task.piece.layout
    if _numba_pays(task.path) or task.label is not None or layout.decimal != "." or text.isspace():
        return None
    _read_by_numpy += len(text)
    try:
        values = np.loadtxt(
            io.BytesIO(text), delimiter=layout.separator, comments=None, ndmin=2, encoding="ascii"
        )
    except ValueError:
        return None
    return Parsed(values[:, task.columns]) if values.shape[1] == len(layout.names) else None


def _numba_pays(path: str) -> bool:
    return "numba" in sys.modules or max(_read_by_numpy, Path(path).stat().st_size) > _WORTH_NUMBA


def _at_once(text: bytes, task: Task) -> Parsed | None:
    from slowmodes.data.tables import compiled

    layout, raw = task.piece.layout, np.frombuffer(text, np.uint8)
    columns = list(dict.fromkeys(task.columns))
    targets = np.full(len(layout.names), compiled.SKIP)
    targets[columns] = range(len(columns))
    # Each cell of a row ends with a byte of its own, and the last row may be given up halfway.
    most = min(count_lines(text), len(text) // len(targets) + 1)
    values = np.empty((most, len(columns)))
    labels = np.zeros((most, 0 if task.label is None else _LONGEST_LABEL), np.uint8)
    if task.label is not None:
        targets[task.label] = compiled.LABEL
    separator = ord(layout.separator) if layout.separator else -1
    rows = compiled.read_rows(raw, separator, ord(layout.decimal), targets, values, labels)
    if rows < 0 or labels.max(initial=0) > 127:
        return None
    values = values[:rows] if columns == task.columns else values[:rows, targets[task.columns]]
    return Parsed(values, None if task.label is None else labels[:rows].view(f"S{_LONGEST_LABEL}")[:, 0])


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
            labels.append(cells[task.label].encode())
    values = np.array(rows, dtype=float).reshape(len(rows), len(task.columns))
    return Parsed(values, None if task.label is None else np.array(labels, dtype=bytes), empty)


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
