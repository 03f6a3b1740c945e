"""`read`: files or arrays become one `Trajectories`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from slowmodes.data import angles, structure
from slowmodes.data.columns import (
    NOT_ASKED,
    NOT_THROUGHOUT,
    Columns,
    Wanted,
    as_wanted,
    choose,
    listed,
    picked,
)
from slowmodes.data.paths import are_paths, expand, split_member
from slowmodes.data.recording import Recording
from slowmodes.data.tables.binary import of_run, read_npy, read_npz
from slowmodes.data.tables.store import Store
from slowmodes.data.tables.text import read_text
from slowmodes.data.trajectories import Trajectories, as_trajectories, default_names
from slowmodes.data.units import Lag
from slowmodes.errors import InputError, Note, whole_number


@dataclass
class Inputs:
    """What was understood of each file, before the files are put together."""

    recordings: list[Recording]
    featurizer: Any = None
    notes: list[Note] = field(default_factory=list)


def read(
    paths: Any,
    *,
    top: Any = None,
    features: Any = "backbone",
    columns: Columns = None,
    dt: str | float | None = None,
    time_unit: str | None = None,
    periodic: angles.Periodic = None,
    stride: int = 1,
    discard: Lag = 0,
    join: bool = False,
) -> Trajectories:
    """Read MD trajectories, tables or arrays. What was assumed or left out is in the result's `notes`.

    Args:
        paths: a file, a pattern such as "run*/COLVAR", "@list.txt" for a file that lists the inputs, or a
            list of these; or an array or a list of arrays.
        top, features: the topology of MD files, and what to compute from their atoms.
        columns: names, patterns or numbers, or a string of names and patterns with commas. By default,
            all but time, index, bias, energy and similar columns.
        dt: the time between stored frames, as "100 ps". It overrides the files' own times.
        time_unit: the unit of the results, and of a `dt` or a time column that has none.
        periodic: {name or pattern: (low, high), "degrees" or "radians"}, in addition to what the files
            declare. False says that no column is periodic.
        stride: keep every so many frames.
        discard: stored frames, or a time, to drop from the start of each run, after joining.
        join: make one run of consecutive files whose times run on.
    """
    whole_number("stride", stride)
    even = structure.stated_clock(dt, time_unit) is not None
    inputs = recordings(paths, top=top, features=features, columns=columns, even=even)
    data = combine(
        inputs, dt=dt, time_unit=time_unit, periodic=periodic, stride=stride, discard=discard, join=join
    )
    for note in data.notes:
        if not note.routine:
            note.warn()
    return data


def recordings(
    paths: Any, *, top: Any = None, features: Any = "backbone", columns: Columns = None, even: bool = False
) -> Inputs:
    """Read each file by itself. `even` accepts a table whose times are uneven as evenly spaced."""
    wanted = as_wanted(columns)
    if isinstance(paths, Iterator):
        paths = list(paths)
    if not are_paths(paths):
        return _of_arrays(paths, wanted, even)
    from slowmodes.data.md import is_md_file

    files, notes = expand(paths)
    tables = [file for file in files if not is_md_file(file)]
    if not tables:
        return _of_md_files(files, top, features, wanted, notes)
    if len(tables) < len(files):
        atoms = next(file for file in files if is_md_file(file))
        raise InputError(f"{atoms} holds atoms and {tables[0]} is taken for a table. Give files of one kind.")
    store = Store()
    return Inputs([each for file in files for each in _of_table(file, wanted, store, even)], None, notes)


def combine(
    inputs: Inputs,
    *,
    dt: str | float | None = None,
    time_unit: str | None = None,
    periodic: angles.Periodic = None,
    stride: int = 1,
    discard: Lag = 0,
    join: bool = False,
) -> Trajectories:
    """Put recordings together; the arguments are those of `read`."""
    stride = whole_number("stride", stride)
    names, on_columns = _shared_columns(inputs.recordings)
    matched = [
        replace(each, runs=[picked(run, _names(each), names) for run in each.runs])
        for each in inputs.recordings
    ]
    clock, on_clock = structure.shared_clock(matched, structure.stated_clock(dt, time_unit), time_unit)
    runs, on_joins = structure.joined(matched, join)
    runs, on_cuts = structure.thinned(runs, clock, discard, stride)
    own = [note for each in matched for note in each.notes]
    ranges: Any = periodic is not False and _ranges(matched, names) | angles.declared(periodic, names)
    data = Trajectories(
        runs,
        names=names,
        dt=None if clock.unit == "frames" else float(f"{clock.dt * stride:.12g}"),
        time_unit=clock.unit,
        periodic=ranges,
        notes=list(dict.fromkeys([*inputs.notes, *own, *on_columns, *on_clock, *on_joins, *on_cuts])),
        featurizer=inputs.featurizer,
    )
    data.named = all(each.named and each.names is not None for each in matched)
    return data


def _of_table(path: str, wanted: Wanted, store: Store, even: bool) -> list[Recording]:
    file, key = split_member(path)
    if file.lower().endswith(".npz"):
        return read_npz(file, key, wanted, store, even)
    return [read_npy(file, wanted) if file.lower().endswith(".npy") else read_text(file, wanted, store, even)]


def _of_md_files(files: list[str], top: Any, features: Any, wanted: Wanted, notes: list[Note]) -> Inputs:
    from slowmodes.data.md import read_md

    found, featurizer = read_md(files, top, features)
    return Inputs([_narrowed(each, wanted) for each in found], featurizer, notes)


def _of_arrays(given: Any, wanted: Wanted, even: bool) -> Inputs:
    data = as_trajectories(given, periodic=False)
    if data.weights is not None:
        raise InputError("These trajectories carry weights. Read them first, and weight the result.")
    parts = given if isinstance(given, list | tuple) else [given]
    if isinstance(parts[0], Trajectories):
        known = Recording("The data", "arrays", data.runs, data.names, data.dt, data.time_unit)
        known.periodic, known.named = data.periodic, data.named
        return Inputs([_narrowed(known, wanted)], data.featurizer, data.notes)
    names = data.names if data.named else None
    return Inputs([of_run(f"Run {i}", "array", run, names, wanted, even) for i, run in enumerate(data.runs)])


def _narrowed(recording: Recording, wanted: Wanted) -> Recording:
    if wanted is None:
        return recording
    every = _names(recording)
    used = [every[index] for index in choose(every, [None] * len(every), wanted, recording.path)]
    runs = [picked(run, every, used) for run in recording.runs]
    kept = set(used)
    return replace(recording, runs=runs, names=used, left_out={n: NOT_ASKED for n in every if n not in kept})


def _names(recording: Recording) -> list[str]:
    return recording.names or default_names(recording.runs[0].width)


def _shared_columns(found: Sequence[Recording]) -> tuple[list[str], list[Note]]:
    """The features that every file has, in the order of the first, with notes on the rest."""
    names = _names(found[0])
    for each in found[1:]:
        own = set(_names(each))
        shared = [name for name in names if name in own]
        by_position = not (each.named and found[0].named)
        if not shared or (by_position and not len(shared) == len(own) == len(names)):
            raise InputError(
                f"{found[0].path} has the columns {listed(_names(found[0]))}, but {each.path} has "
                f"{listed(_names(each))}. Files that are analysed together must share their columns."
            )
        names = shared
    notes, used = [], set(names)
    partial = [name for each in found for name in _names(each) if name not in used]
    partial += [name for each in found for name, why in each.left_out.items() if why == NOT_THROUGHOUT]
    if partial:
        message = f"Left out, since only part of the data has them: {listed(dict.fromkeys(partial))}."
        notes.append(Note("columns_differ", message))
    left_out = {n: why for each in found for n, why in each.left_out.items() if n not in used}
    if reasons := [f"{n} ({why})" for n, why in left_out.items() if why not in (NOT_ASKED, NOT_THROUGHOUT)]:
        message = f"Not used as features: {listed(reasons)}. To use one, name it in --columns (columns=)."
        notes.append(Note("columns_left_out", message))
    if biased := [each for each in found if each.biased]:
        more = f" and {len(biased) - 1} more file(s)" if len(biased) > 1 else ""
        message = (
            f"{biased[0].path}{more}: a bias or restraint is at work ({listed(biased[0].biased)}). "
            "Kinetics from a biased run are not the molecule's own, unless that bias is itself the "
            "potential under study."
        )
        notes.append(Note("biased", message))
    return names, notes


def _ranges(found: Sequence[Recording], names: list[str]) -> dict[str, angles.Range]:
    known: dict[str, tuple[Recording, angles.Range]] = {}
    for each in found:
        for name, (low, high) in each.periodic.items():
            other, span = known.setdefault(name, (each, (low, high)))
            if name in names and not math.isclose(span[1] - span[0], high - low, rel_tol=1e-4):
                raise InputError(
                    f"{name} runs from {span[0]:g} to {span[1]:g} in {other.path}, but from {low:g} to "
                    f"{high:g} in {each.path}. Write them in one unit, or leave the column out."
                )
    return {name: known[name][1] for name in names if name in known}
