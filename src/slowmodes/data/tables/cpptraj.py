"""cpptraj's data files: plain tables under `#Frame name ...`, whose torsions are known by name."""

import re

from slowmodes.data.tables.plain import Plain

_TORSION = re.compile(
    r"(phi|psi|omega|chi[pn\d]?|alpha|beta|gamma|delta|epsilon|zeta|nu\d):\d+|Dih_\d+",
)


class Cpptraj(Plain):
    kind = "cpptraj"
    ends_its_lines = True

    @staticmethod
    def recognises(lines: list[str]) -> bool:
        words = next((line for line in lines if line.strip()), "").split()
        if not words or not words[0].startswith("#"):
            return False
        return words[0] == "#Frame" or any(_TORSION.fullmatch(word.lstrip("#")) for word in words)

    def angle_range(self, name: str, values: list[float | None]) -> tuple[float, float] | None:
        if not _TORSION.fullmatch(name):
            return None
        return (0.0, 360.0) if any(value and value > 180 for value in values) else (-180.0, 180.0)
