"""Which columns are features: what a name says of its column, and what the user asked for."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from numbers import Integral

from slowmodes.data.runs import Run, SlicedRun
from slowmodes.data.units import SECONDS
from slowmodes.errors import InputError

Columns = str | Sequence[str | int] | None
Wanted = list[str | int] | None

# What a column that is no feature holds. The words are shown to the user.
TIME, STEP, INDEX, RUN = "time", "step", "index", "run number"
BIAS, FORCE, REFERENCE = "bias", "applied force", "restraint reference"
ENERGY, BOOKKEEPING, ERROR, TEXT = "energy", "bookkeeping", "error bar", "text"
EMPTY, NOT_ASKED, NOT_THROUGHOUT = "empty", "not asked for", "not under every header"

_ROLES = {
    STEP: r"(md|time)?[ _]?steps?",
    INDEX: r"frames?([ _]?(no|number|index|id))?|index|idx|id|row|unnamed: \d+",
    RUN: r"(run|replica|walker|traj|trajectory)([ _]?(no|number|index|id))?",
    BIAS: r"(.*[._ ])?[rv]?bias(\d*|[._ ].*)",
    FORCE: r".*\.force2",
    REFERENCE: r".*\..*_(cntr|kappa)",
    ENERGY: r"(.*[._ ])?(ene|energy|enthalpy|e_?(pot|kin|tot))(\d*|[._ ].*)|potential|kinetic en\.",
    BOOKKEEPING: r".*\.((.*_)?work|rct|acc|zed|neff|nker|nlker|nlsteps|pace|maxbias|transbias)|logweights?",
}
_BRACKETED = re.compile(r"(.*?)\s*[(\[]\s*([^()\[\]]*?)\s*[)\]]")
_TIME_NAME = re.compile(r"(?:(?i:(?:sim|simulation|elapsed)?[ _]?time(?:stamp)?)|t)(?:\s*[_/ ]\s*(\w+))?")
_UNITS = {unit: unit for unit in (*SECONDS, "min", "h")} | {"µs": "us", "μs": "us", "sec": "s", "msec": "ms"}
_UNITS |= {
    f"{prefix}seconds": unit
    for prefix, unit in zip(("femto", "pico", "nano", "micro", "milli", ""), SECONDS, strict=True)
}


def role_of(name: str) -> str | None:
    """What a column holds if its name says that it is no feature."""
    bare, _ = split_unit(name)
    if (match := _TIME_NAME.fullmatch(bare)) and (match[1] is None or match[1].lower() in _UNITS):
        return TIME
    return next((role for role, names in _ROLES.items() if re.fullmatch(names, bare.lower())), None)


def roles_of(names: Sequence[str]) -> list[str | None]:
    """`t` is the time only at the front of a table: further on it is as often a torsion."""
    roles: list[str | None] = []
    for name in names:
        late = split_unit(name)[0] == "t" and (None in roles or TIME in roles)
        roles.append(None if late else role_of(name))
    return roles


def split_unit(name: str) -> tuple[str, str | None]:
    """Split "Time (ps)" into ("Time", "ps")."""
    match = _BRACKETED.fullmatch(name) if len(name) < 200 else None
    return (match[1], match[2]) if match else (name, None)


def time_unit_of(name: str) -> str | None:
    """The unit in a time column's name. In brackets any word is one, so an experiment can bring its own."""
    bare, unit = split_unit(name)
    if unit is None and (match := _TIME_NAME.fullmatch(bare)):
        unit = match[1]
    if not unit or not unit.isalpha() or unit.lower().rstrip("s") in ("frame", "step"):
        return None
    return _UNITS.get(unit.lower(), unit)


def is_time_unit(word: str) -> bool:
    return word.lower() in _UNITS


def clock_column(roles: Sequence[str | None]) -> int | None:
    """The column that says most about when a frame was taken."""
    return next((roles.index(role) for role in (TIME, STEP, INDEX, RUN) if role in roles), None)


def distinct(names: Iterable[str], taken: Iterable[str] = (), mark: str = "_") -> list[str]:
    """The names, with _2, _3 and so on after those that repeat."""
    seen, repeats, result = set(taken), Counter[str](), []
    for name in names:
        unique = name
        while unique in seen:
            repeats[name] += 1
            unique = f"{name}{mark}{repeats[name] + 1}"
        seen.add(unique)
        result.append(unique)
    return result


def as_wanted(columns: Columns) -> Wanted:
    if columns is None:
        return None
    wanted: list[str | int]
    if isinstance(columns, str):
        wanted = [part.strip() for part in columns.split(",") if part.strip()]
    else:
        wanted = list(columns) if isinstance(columns, Iterable) else [columns]
    if not wanted or not all(isinstance(item, str | Integral) for item in wanted):
        raise InputError(f"columns must be names, patterns such as 'phi*', or numbers, not {columns!r}.")
    return wanted


def matching(names: Sequence[str], roles: Sequence[str | None], item: str | int) -> list[int]:
    """A pattern takes time, bias and the like only where it matches nothing else."""
    if not isinstance(item, str):
        return [int(item) % len(names)] if -len(names) <= item < len(names) else []
    if item in names:
        return [names.index(item)]
    found = [index for index, name in enumerate(names) if fnmatchcase(name, item)]
    return [index for index in found if roles[index] is None] or found


def choose(names: Sequence[str], roles: Sequence[str | None], wanted: Wanted, where: str) -> list[int]:
    """The positions of the features, in the order asked for."""
    if wanted is None:
        if None not in roles:
            held = listed(f"{name} ({role})" for name, role in zip(names, roles, strict=True))
            raise InputError(
                f"{where} has no column that looks like a feature, only {held}. "
                "Name those to use with --columns (columns= in Python)."
            )
        return [index for index, role in enumerate(roles) if role is None]
    chosen: list[int] = []
    for item in wanted:
        if not (found := matching(names, roles, item)):
            raise InputError(f"{where} has no column {item!r}. It has {listed(names, 30)}.")
        chosen += found
    return list(dict.fromkeys(chosen))


def picked(run: Run, names: Sequence[str], wanted: Sequence[str]) -> Run:
    """The `wanted` columns of a run whose columns are `names`."""
    if list(names) == list(wanted):
        return run
    position = {name: index for index, name in enumerate(names)}
    return SlicedRun(run, range(run.length), [position[name] for name in wanted])


def listed(items: Iterable[str], most: int = 12) -> str:
    every = list(items)
    return ", ".join(every[:most]) + (f" and {len(every) - most:,} more" if len(every) > most else "")
