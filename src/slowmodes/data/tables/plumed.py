"""PLUMED's COLVAR: `#! FIELDS` names the columns, and `#! SET min_a` with `max_a` makes one periodic."""

import math
import re

from slowmodes.data.columns import BOOKKEEPING, distinct, roles_of
from slowmodes.data.tables.layout import Format, Layout, fault
from slowmodes.data.tables.numbers import number

_FIELDS = re.compile(r"#!\s*FIELDS\s")
_BOUND = re.compile(r"#!\s*SET\s+(min|max)_(\S+)\s+(\S+)")
_MULTIPLE_OF_PI = re.compile(r"([+-]?)(?:([\d.]+)\*?)?pi(?:\*([\d.]+))?(?:/([\d.]+))?", re.I)


class Plumed(Format):
    kind = "PLUMED"

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.names: list[str] = []
        self.bounds: dict[str, dict[str, float]] = {"min": {}, "max": {}}

    @staticmethod
    def recognises(lines: list[str]) -> bool:
        return any(_FIELDS.match(line.lstrip()) for line in lines)

    def comment(self, text: str, line: int) -> bool:
        if _FIELDS.match(text):
            self.names, self.current = distinct(text.split("FIELDS", 1)[1].split()), None
            self.bounds = {"min": {}, "max": {}}
            return True
        if match := _BOUND.match(text):
            if (value := bound(match[3])) is None:
                raise fault(self.path, line, f"the bound {match[3]!r} is not a number or a multiple of pi.")
            self.bounds[match[1]][match[2]] = value
        return False

    def layout(self, rows: list[str], line: int) -> Layout:
        if not self.names:
            raise fault(self.path, line, "text comes before the first '#! FIELDS' line. Delete it.")
        roles = roles_of(self.names)
        if "biasf" in self.names:  # a HILLS file
            for index, name in enumerate(self.names):
                if name in ("height", "biasf", "clock") or name.startswith("sigma_"):
                    roles[index] = BOOKKEEPING
        low, high = self.bounds["min"], self.bounds["max"]
        return Layout(self.names, roles, {name: (low[name], high[name]) for name in low if name in high})


def bound(text: str) -> float | None:
    """The value of a bound such as 0, -pi, 2*pi or pi/2."""
    if (match := _MULTIPLE_OF_PI.fullmatch(text)) is None:
        return number(text)
    before, after, divisor = (number(part or "1") for part in match.groups()[1:])
    if before is None or after is None or not divisor:
        return None
    return (-1 if match[1] == "-" else 1) * before * after * math.pi / divisor
