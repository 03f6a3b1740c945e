"""Which columns are periodic: those that are declared, and those that are seen to wrap."""

import math
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import islice
from typing import Any

import numpy as np

from slowmodes.data.runs import Run
from slowmodes.errors import InputError, Note

Range = tuple[float, float]
Periodic = Mapping[Any, Range | str] | bool | None

NAMED_RANGES = {"radians": (-math.pi, math.pi), "degrees": (-180.0, 180.0)}
_USUAL_RANGES = [(-math.pi, math.pi), (0.0, 2 * math.pi), (-180.0, 180.0), (0.0, 360.0)]


def declared(periodic: Periodic, names: Sequence[str]) -> dict[str, Range]:
    """Resolve {name, pattern or column number: (low, high), "degrees" or "radians"} to ranges by name."""
    if not periodic:
        return {}
    if not isinstance(periodic, Mapping):
        raise InputError(f"periodic must be a mapping such as {{'phi': 'degrees'}}, not {periodic!r}.")
    ranges = {}
    for key, span in periodic.items():
        low, high = NAMED_RANGES.get(span, (0, 0)) if isinstance(span, str) else span
        if not -math.inf < low < high < math.inf:
            raise InputError(
                f"The range of {key!r} must be (low, high), 'degrees' or 'radians', not {span!r}."
            )
        if isinstance(key, str):
            found = [key] if key in names else [name for name in names if fnmatchcase(name, key)]
        else:
            found = list(names[key : key + 1])
        if not found:
            raise InputError(
                f"No column matches the periodic {key!r}. The columns are {', '.join(names[:20])}."
            )
        ranges.update(dict.fromkeys(found, (float(low), float(high))))
    return ranges


def wrapping(runs: Sequence[Run], names: Sequence[str], known: Mapping[str, Range]) -> dict[str, Range]:
    """Undeclared columns that stay within a usual range of angles and jump from one end to the other."""
    sample = _sample(runs)
    least, most = sample.min(axis=0).astype(float), sample.max(axis=0).astype(float)
    found = dict(known)
    for low, high in _USUAL_RANGES:
        period = high - low
        inside = (least >= low - 1e-3 * period) & (most <= high + 1e-3 * period)
        # Away from 0, which every kind of column comes near.
        near_an_end = np.maximum(-least, most) > high - 0.15 * period
        suspects = [c for c in np.flatnonzero(inside & near_an_end).tolist() if names[c] not in found]
        found.update({names[c]: (low, high) for c in _jumping(runs, suspects, low, high)})
    return {name: span for name, span in found.items() if name not in known}


def note_on(found: Mapping[str, Range]) -> Note:
    listed = ", ".join(f"{name} ({low:g} to {high:g})" for name, (low, high) in list(found.items())[:6])
    return Note(
        "periodic_assumed",
        f"{len(found)} column(s) jump between the ends of an angle's range, and are treated as periodic: "
        f"{listed}. Use --periodic (periodic= in Python) to declare them, or to say that none is.",
    )


def _sample(runs: Sequence[Run]) -> np.ndarray:
    """Up to 8,192 frames, in stretches spread over the data."""
    chosen = [run for run in runs[:: max(1, len(runs) // 32)] if run.length] or [
        max(runs, key=lambda r: r.length)
    ]
    size = max(8, min(256, 2**15 // chosen[0].width))
    stretches = max(1, 32 // len(chosen))
    return np.concatenate(
        [
            run.read(start, min(start + size, run.length))
            for run in chosen
            for start in range(0, run.length, max(size, run.length // stretches))
        ]
    )


def _jumping(runs: Sequence[Run], columns: list[int], low: float, high: float) -> list[int]:
    """Those of `columns` that never leave [low, high] and cross its seam between two frames."""
    if not columns:
        return []
    period, suspects = high - low, np.array(columns, dtype=int)
    jumped = np.zeros(len(suspects), dtype=bool)
    size = max(64, 2**18 // runs[0].width)
    spans = ((run, start) for run in runs for start in range(0, run.length, size))
    at_once = max(1, size // max(run.length for run in runs))  # short runs
    while batch := list(islice(spans, at_once)):
        if not len(suspects):
            return []
        parts = [run.read(start, min(start + size + 1, run.length)).take(suspects, 1) for run, start in batch]
        values = np.concatenate(parts, dtype=float)
        steps = np.abs(np.diff(values, axis=0))
        steps[np.cumsum([len(part) for part in parts])[:-1] - 1] = 0  # from one run to the next
        jumped |= (steps > 0.9 * period).any(axis=0)
        inside = (np.abs(values - (low + high) / 2) <= 0.501 * period).all(axis=0)
        suspects, jumped = suspects[inside], jumped[inside]
    return suspects[jumped].tolist()
