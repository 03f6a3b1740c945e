"""GROMACS's xvg: `@` directives give the names and the unit of time, and `&` ends a set."""

import re

from slowmodes.data import columns
from slowmodes.data.tables.layout import Format, Layout, fault
from slowmodes.data.tables.numbers import counts_evenly, number

_LABEL = re.compile(r'@\s*([xy])axis\s+label\s+"(.*)"')
_LEGEND = re.compile(r'@\s*(?:s(\d{1,6})\s+legend|legend\s+string\s+(\d{1,6}))\s+"(.*)"')
_TYPE = re.compile(r"@\s*type\s+(\w+)", re.I)
_DIRECTIVE = re.compile(r"@\s*(title|[xy]axis|type|s\d+|with|legend|subtitle)\b", re.I)
_ESCAPE = re.compile(r"\\(f\{[^}]*\}|[sSNx0-9])")
_GREEK = {r"\xm\f{}": "µ", r"\8m\4": "µ", r"\xD\f{}": "Δ", r"\xl\f{}": "λ"}
_ERROR_BARS = {"xy": 0, "nxy": 0, "xydy": 1, "xydx": 1, "xydydy": 2, "xydxdy": 2}


class Xvg(Format):
    kind = "GROMACS xvg"
    markers = b"#@&"
    comments = re.compile(rb"#[^\n]*|^[ \t]*[@&][^\n]*", re.M)

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.labels = {"x": "", "y": ""}
        self.legends: dict[int, str] = {}
        self.type = "xy"
        self.earlier: list[str] = []  # the names in the sets that have ended
        self.n_series = 0

    @staticmethod
    def recognises(path: str, lines: list[str]) -> bool:
        return path.lower().removesuffix(".gz").endswith(".xvg") or any(map(_DIRECTIVE.match, lines))

    def comment(self, text: str, line: int) -> bool:
        if text.startswith("&") and self.current is not None:
            self.earlier += self.current.names[1:]
            self.n_series += sum(role != columns.ERROR for role in self.current.roles[1:])
            self.current = None
        elif match := _LABEL.match(text):
            self._keep(self.labels, match[1], _plain(match[2]), line)
        elif match := _LEGEND.match(text):
            self._keep(self.legends, int(match[1] or match[2]), _plain(match[3]), line)
        elif match := _TYPE.match(text):
            self.type = match[1].lower()
        return False

    def is_rama(self, width: int) -> bool:
        return (self.labels["x"].lower(), self.labels["y"].lower(), width) == ("phi", "psi", 3)

    def _keep(self, known: dict, key: str | int, text: str, line: int) -> None:
        if self.current is not None and known.get(key) != text:
            raise fault(self.path, line, f"the label {text!r} is new within a set. Split the file there.")
        known[key] = text

    def layout(self, rows: list[str], line: int) -> Layout:
        if self.type not in _ERROR_BARS:
            raise fault(self.path, line, f"a set of type {self.type} is not a time series.")
        cells = [row.split() for row in rows]
        widths = [len(row) for row in cells]
        width = max(widths, key=widths.count, default=0)
        if width < 2:
            raise fault(self.path, line, "a row of an xvg file needs the time and at least one value.")
        if self.is_rama(width):
            return Layout(["phi", "psi", "residue"], [None, None, columns.TEXT])
        first, role = self._abscissa([number(row[0]) for row in cells if row], line)
        names, roles = [], [role]
        group = 1 + _ERROR_BARS[self.type]
        for position in range(width - 1):
            series, bar = divmod(position, group)
            alone = columns.split_unit(self.labels["y"])[0] if width - 1 == group else ""
            name = self.legends.get(self.n_series + series) or alone or f"x{self.n_series + series + 1}"
            names.append(f"{name}.error" if bar else name)
            roles.append(columns.ERROR if bar else self._role(name))
        names = [first, *columns.distinct(names, [first, *self.earlier])]
        named = bool(self.legends or (self.labels["y"] and width - 1 == group))
        return Layout(names, roles, time_unit=columns.time_unit_of(self.labels["x"]), named=named)

    def _abscissa(self, values: list[float | None], line: int) -> tuple[str, str | None]:
        label = self.labels["x"]
        if role := columns.role_of(label or "time"):
            return role, role
        if counts_evenly(values, 3):
            raise fault(self.path, line, f"the x axis is {label!r}, so this is not a time series.")
        return columns.split_unit(label)[0] or "x0", None  # a projection on two eigenvectors, say

    def _role(self, name: str) -> str | None:
        if name.endswith(" ref"):
            return columns.REFERENCE
        if self.labels["y"].startswith("Force"):
            return columns.FORCE
        return None if name == "t" else columns.role_of(name)


def _plain(label: str) -> str:
    """A label without Grace's escapes for fonts and subscripts."""
    for escape, letter in _GREEK.items():
        label = label.replace(escape, letter)
    return _ESCAPE.sub("", label).strip()
