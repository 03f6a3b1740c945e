"""CSV, TSV and plain text, as spreadsheets and scripts save them."""

import re

from slowmodes.data import columns
from slowmodes.data.tables.dialect import COMMENT, is_comment, sniff
from slowmodes.data.tables.layout import Format, Layout, fault
from slowmodes.data.tables.numbers import MISSING, counts_evenly, number, split
from slowmodes.errors import Note

# Meant as a number, though written with a unit or a thousands mark. Such a column is refused, not skipped.
_NEARLY_A_NUMBER = re.compile(r"[+\-−–']?\d[\d.,'’\s]*(%|°|[^\W\d_]{1,3})?")
_DATE = re.compile(r"\d\d?\.\d\d?\.\d{4}")


class Plain(Format):
    kind = "table"
    ends_its_lines = False

    def __init__(self, path: str, lines: list[str]) -> None:
        super().__init__(path)
        self.dialect = dialect = sniff(path, lines)
        self.preamble = dialect.first
        # Between separators, a # may be part of a cell.
        self.comments = re.compile((rf"^[ \t]*{COMMENT}" if dialect.separator else COMMENT).encode(), re.M)
        self.values = [
            [number(cell, dialect.decimal) for cell in cells] for cells in zip(*dialect.rows, strict=True)
        ]
        self.header = self._header(lines[: dialect.first])
        if dialect.ambiguous:
            self.notes.append(
                Note(
                    "ambiguous_comma",
                    f"{path}: {','.join(dialect.rows[0])!r} was read as two columns. If it is one number "
                    "with a decimal comma, put the column's name on a line above it.",
                )
            )

    def angle_range(self, name: str, values: list[float | None]) -> tuple[float, float] | None:
        return None

    def comment(self, text: str, line: int) -> bool:
        """A header that comes again, as where files were concatenated, may have its names in a new order."""
        names = self._names(text)
        if not self.header or not names or not (text.startswith("#Frame") or {*names} == {*self.header}):
            return False
        if len(names) != len(self.header):
            raise fault(self.path, line, "a header with other columns begins here. Split the file there.")
        self.header, self.current = names, None
        return True

    def layout(self, rows: list[str], line: int) -> Layout:
        dialect = self.dialect
        given = self.header or [""] * dialect.width
        roles = columns.roles_of(given)
        for index, cells in enumerate(zip(*dialect.rows, strict=True)):
            if not any(value is not None for value in self.values[index]):
                if not given[index] and not any(cells):
                    roles[index] = columns.EMPTY
                elif _is_text(cells):
                    roles[index] = columns.TEXT
        # A named column must count for longer before it is disbelieved.
        first = next((index for index, role in enumerate(roles) if role != columns.EMPTY), 0)
        if roles[first] is None and counts_evenly(self.values[first], 20 if given[first] else 3):
            roles[first] = columns.INDEX
        if self.header and not given[0] and roles[0] is None:
            roles[0] = columns.INDEX
        names = columns.distinct(name or f"x{index}" for index, name in enumerate(given))
        ranges = {name: self.angle_range(name, self.values[index]) for index, name in enumerate(names)}
        unit = columns.time_unit_of(names[roles.index(columns.TIME)]) if columns.TIME in roles else None
        periodic = {name: span for name, span in ranges.items() if span}
        return Layout(names, roles, periodic, unit, bool(self.header), dialect.separator, dialect.decimal)

    def _header(self, above: list[str]) -> list[str] | None:
        """The nearest line above the rows that has a name for each column."""
        width = self.dialect.width
        lines = [(n, line) for n, line in enumerate(above, 1) if line.strip(" \t,;|#-=")]
        units: list[str] = []
        for position, (_, line) in reversed(list(enumerate(lines))):
            names = self._names(line)
            while len(names) > width and not names[-1]:
                names.pop()
            used = max(index + 1 for row in self.dialect.rows for index, cell in enumerate(row) if cell)
            if used <= len(names) < width:  # the rows end with a separator
                names += [""] * (width - len(names))
            if len(names) == width - 1 > 0 and not is_comment(line) and counts_evenly(self.values[0], 2):
                names = names if columns.role_of(names[0]) else ["", *names]  # R gives row names no heading
            if len(names) != width or not any(names[1:] or names) or 2 * sum(map(bool, names)) < used:
                continue
            if position and not units and _are_units(names):
                units = names
                continue
            if units and columns.role_of(names[0]) == columns.TIME and units[0]:
                names[0] += f" ({units[0].strip('()[]')})"
            return names
        if lines and not is_comment(lines[-1][1]):
            line_number, line = lines[-1]
            names = [name for name in self._names(line) if name]
            if (self.dialect.separator and len(names) > 1) or any(map(columns.role_of, names[:1])):
                raise fault(
                    self.path,
                    line_number,
                    f"the header has {len(names)} name(s), but the rows have {width} value(s). Give each "
                    "column one name, and do not use one mark both between values and for decimals.",
                )
            self.notes.append(
                Note("no_header", f"{self.path}: line {line_number} is a title; the columns have no names.")
            )
        return units or None

    def _names(self, line: str) -> list[str]:
        text = line.lstrip(" ").lstrip("#%") if line.lstrip(" ")[:1] in "#%" else line
        ways = [split(text, self.dialect.separator)]
        if self.dialect.separator is None:
            ways += [re.findall(r"\S+(?:\s[(\[][^()\[\]]*[)\]])?", text), re.split(r"\s\s+|\t", text.strip())]
        if is_comment(line):  # numpy.savetxt writes a header as it is given
            ways += [split(text.strip(), separator) for separator in (",", None)]
            if self.dialect.separator is None and "," in text:
                ways.insert(0, split(text, ","))
        return next((names for names in ways if len(names) == self.dialect.width), ways[0])


def _is_text(cells: tuple[str, ...]) -> bool:
    words = [cell for cell in cells if cell.lower() not in MISSING]
    return bool(words) and not all(_NEARLY_A_NUMBER.fullmatch(w) and not _DATE.fullmatch(w) for w in words)


def _are_units(cells: list[str]) -> bool:
    return columns.is_time_unit(cells[0].strip("()[]")) or all(cell[:1] in "([" for cell in cells)
