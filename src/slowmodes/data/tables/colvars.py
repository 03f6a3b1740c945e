"""A Colvars trajectory: `# step name ...`, repeated as the file goes on, with vectors as `( x , y , z )`."""

import re

from slowmodes.data import columns
from slowmodes.data.tables.layout import Format, Layout, fault

_HEADER = re.compile(r"#\s*step\s")
_CELL = re.compile(r"\([^()]*\)|\S+")
# Written after a variable, as prefix + its name cut to fit, so a variable called r_1 is not taken for one.
_OF_A_VARIABLE = {
    "r_": "extended variable",
    "v_": "velocity",
    "vr_": "velocity",
    "ft_": "total force",
    "fs_": "total force",
}
_ALWAYS = {
    "fa_": columns.FORCE,
    "E_": columns.BIAS,
    "Ep_": columns.ENERGY,
    "Ek_": columns.ENERGY,
    "x0_": columns.REFERENCE,
    "W_": columns.BOOKKEEPING,
    "ForceConst_": columns.BOOKKEEPING,
    "Grad_": columns.BOOKKEEPING,
}


class Colvars(Format):
    kind = "Colvars"

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.names: list[str] = []

    @staticmethod
    def recognises(path: str, lines: list[str]) -> bool:
        """A script may write `# step x` too, but would not pad it as Colvars does."""
        header = next((line for line in lines if _HEADER.match(line)), None)
        return header is not None and (".traj" in path[-8:] or header.startswith("# step     "))

    def comment(self, text: str, line: int) -> bool:
        if not _HEADER.match(text):
            return False
        if (names := text[1:].split()) != self.names:
            self.names, self.current = names, None
        return True

    def layout(self, rows: list[str], line: int) -> Layout:
        cells = _CELL.findall(rows[0]) if rows else []
        if len(cells) != len(self.names):
            raise fault(
                self.path,
                line,
                f"{len(cells)} value(s) under {len(self.names)} name(s). Mend or delete the line.",
            )
        names, roles = [], []
        for index, (name, cell) in enumerate(zip(columns.distinct(self.names), cells, strict=True)):
            size = cell.count(",") + 1
            axes = "xyz" if size == 3 else range(size)
            parts = [f"{name}.{axis}" for axis in axes] if cell.startswith("(") else [name]
            names += parts
            roles += [self._role(index)] * len(parts)
        return Layout(columns.distinct(names), roles, ignored=b"(,)" if "(" in "".join(cells) else b"")

    def _role(self, index: int) -> str | None:
        name = self.names[index]
        prefix, rest = name[: name.find("_") + 1], name[name.find("_") + 1 :]
        if prefix in _OF_A_VARIABLE and any(
            other == rest or (len(name) >= 21 and other.startswith(rest)) for other in self.names[:index]
        ):
            return _OF_A_VARIABLE[prefix]
        return _ALWAYS.get(prefix) or (None if name == "t" else columns.role_of(name))
