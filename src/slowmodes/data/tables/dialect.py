"""How a plain table is written: its separator, its decimal mark, and where its rows begin."""

import re
from dataclasses import dataclass

from slowmodes.data import columns
from slowmodes.data.tables.numbers import MISSING, number, split
from slowmodes.errors import InputError

# A spreadsheet's #N/A or #DIV/0! at the start of a line is a bad value, not a comment.
COMMENT = r"#(?!N/A|[A-Z/0]+[!?])[^\n]*"
_IS_COMMENT = re.compile(rf"\s*{COMMENT}")
_CANDIDATES = [(separator, decimal) for decimal in ".," for separator in (";", "|", ",", None, "\t")]
_PAIR = re.compile(r"\s*[+-]?\d+(,\d+([eE][+-]?\d+)?)?\s*")
_ONLY_A_DECIMAL = re.compile(r",0\d|^\s*-0,")


@dataclass(frozen=True)
class Dialect:
    """first: the number, from 0, of the first line of data. rows: a sample of the data, as cells."""

    separator: str | None
    decimal: str
    first: int
    rows: list[list[str]]
    ambiguous: bool

    @property
    def width(self) -> int:
        return len(self.rows[0])


def sniff(path: str, lines: list[str]) -> Dialect:
    filled = [(n, line) for n, line in enumerate(lines) if line.strip(" \t,;|") and not is_comment(line)]
    # Titles come first and totals last, so the later middle is the surest data.
    middle = [line for _, line in filled[len(filled) // 2 :][:30]]
    separator, decimal = max(_CANDIDATES, key=lambda candidate: _score(middle, *candidate))
    if not _score(middle, separator, decimal)[0]:
        seen = f" Line {filled[-1][0] + 1} is {filled[-1][1].strip()[:60]!r}." if filled else ""
        raise InputError(f"{path} holds no rows of numbers.{seen}")
    ambiguous = False
    if separator == "," and all(map(_PAIR.fullmatch, middle)):  # is 1,5 one number or two?
        above = [line for line in lines if line.strip() and not _PAIR.fullmatch(line)]
        if any(_ONLY_A_DECIMAL.search(line) for _, line in filled) or (above and "," not in above[-1]):
            separator, decimal = None, ","
        else:
            ambiguous = not above
    typical = [_cells(line, separator) for line in middle]
    widths = [len(cells) for cells in typical]
    usual = typical[widths.index(max(widths, key=widths.count))]
    numeric = [number(cell, decimal) is not None for cell in usual]
    start = next(
        (i for i, (_, line) in enumerate(filled) if _is_data(_cells(line, separator), numeric, decimal)),
        len(filled) // 2,
    )
    above_start = [_cells(line, separator) for _, line in filled[max(start - 2, 0) : start]]
    if above_start and _is_damaged_row(above_start, len(usual), decimal):
        start -= 1  # so that it is refused, and not taken for the header
    rows = [_cells(line, separator) for _, line in filled[start : start + 200]]
    if len(rows) > 1 and _numbers_the_columns(rows[0], rows[1:], path):
        start, rows = start + 1, rows[1:]
    rows = [row for row in rows if len(row) == len(usual)] or [usual]
    return Dialect(separator, decimal, filled[start][0], rows, ambiguous)


def is_comment(line: str) -> bool:
    return _IS_COMMENT.match(line) is not None


def _cells(line: str, separator: str | None) -> list[str]:
    return split(line if separator else re.sub(COMMENT, "", line), separator)


def _score(lines: list[str], separator: str | None, decimal: str) -> tuple[float, bool]:
    """The share of cells that are numbers. In a tie tabs beat white space, since they keep empty cells."""
    if separator and 2 * sum(separator in line for line in lines) <= len(lines):
        return 0.0, False
    cells = [cell for line in lines for cell in _cells(line, separator)[:100] if cell]
    share = sum(number(cell, decimal) is not None for cell in cells) / max(len(cells), 1)
    return share, separator == "\t"


def _is_data(cells: list[str], numeric: list[bool], decimal: str) -> bool:
    found = [number(cell, decimal) is not None for cell in cells]
    if not any(found) or columns.role_of(cells[0]):
        return False
    if 2 * sum(found) > sum(cell.lower() not in MISSING for cell in cells):
        return True
    return len(cells) == len(numeric) and True in numeric and found[numeric.index(True)]


def _is_damaged_row(lines: list[list[str]], width: int, decimal: str) -> bool:
    """Whether the last of `lines` has numbers that no header would: fractions, or any under a header."""
    *before, cells = lines
    numbers = [cell for cell in cells if number(cell, decimal) is not None]
    if len(cells) != width or not numbers or columns.role_of(cells[0]):
        return False
    return any(decimal in cell for cell in numbers) or any(len(row) == width and all(row) for row in before)


def _numbers_the_columns(row: list[str], below: list[list[str]], path: str) -> bool:
    """pandas heads unnamed columns 0, 1, 2, after an empty cell for its index."""
    labels = row[1:] if row[:1] == [""] else row
    if not labels or labels != [str(n) for n in range(len(labels))]:
        return False
    fractions = any(re.search(r"[.,]", cell) for cells in below for cell in cells)
    return len(labels) < len(row) or (fractions and (len(row) > 1 or ".csv" in path.lower()[-7:]))
