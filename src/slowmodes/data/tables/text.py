"""Read a text table of any format: parse the wanted columns on threads, then put its sections together."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, islice

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data import columns
from slowmodes.data.angles import NAMED_RANGES
from slowmodes.data.columns import Wanted, picked
from slowmodes.data.progress import track
from slowmodes.data.recording import Recording
from slowmodes.data.runs import Run
from slowmodes.data.tables import rama, scan
from slowmodes.data.tables.colvars import Colvars
from slowmodes.data.tables.cpptraj import Cpptraj
from slowmodes.data.tables.layout import Format, Layout
from slowmodes.data.tables.numbers import Parsed, Task, parse
from slowmodes.data.tables.plain import Plain
from slowmodes.data.tables.plumed import Plumed
from slowmodes.data.tables.stamps import apply_stamps, cut_at
from slowmodes.data.tables.store import SideBySide, Store, end_to_end
from slowmodes.data.tables.xvg import Xvg
from slowmodes.data.workers import n_threads, run_here
from slowmodes.errors import InputError, Note


@dataclass
class _Section:
    """The rows under one header. `watched` columns show a bias if they vary."""

    layout: Layout
    line: int
    chosen: list[int]
    clock: int | None
    watched: list[int]
    parts: list[Run] = field(default_factory=list)
    stamps: list[Array] = field(default_factory=list)
    extremes: list[Array] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return [self.layout.names[index] for index in self.chosen]

    @property
    def parsed(self) -> list[int]:
        return [*self.chosen, *self.watched, *([] if self.clock is None else [self.clock])]

    def add(self, values: Array, store: Store, path: str, first: int) -> None:
        features, watched = np.split(values, [len(self.chosen), len(self.chosen) + len(self.watched)], 1)[:2]
        self.parts.append(store.keep(features, path, first))
        self.extremes += [np.array([each(column) for column in watched.T]) for each in (np.min, np.max)]
        if self.clock is not None:
            self.stamps.append(values[:, -1].copy())


def read_text(path: str, wanted: Wanted, store: Store, even: bool = False) -> Recording:
    form = _format_of(path)
    if isinstance(form, Xvg) and _is_rama(path):
        return _read_rama(path, form, wanted, store)
    sections = _read_sections(path, form, wanted, store)
    recording = Recording(path, form.kind, [], notes=form.notes)
    if isinstance(form, Xvg):
        _as_sets(recording, sections, wanted)
        recording.time_unit = columns.time_unit_of(form.labels["x"])  # only the last graph has the label
        stamped = sections[:1]
    else:
        _as_restarts(recording, sections)
        recording.time_unit = sections[0].layout.time_unit
        stamped = sections
    _describe(recording, sections)
    first = sections[0]
    if first.clock is not None and all(section.stamps for section in stamped):
        stamps = np.concatenate([part for section in stamped for part in section.stamps])
        apply_stamps(
            recording, stamps, first.layout.names[first.clock], first.layout.roles[first.clock], even
        )
    else:
        lengths = [sum(part.length for part in section.parts) for section in stamped]
        cut_at(recording, list(accumulate(lengths[:-1])), "the header comes again")
    return recording


def _format_of(path: str) -> Format:
    lines = scan.head(path)
    if Plumed.recognises(lines):
        return Plumed(path)
    if Xvg.recognises(path, lines):
        return Xvg(path)
    if Colvars.recognises(path, lines):
        return Colvars(path)
    return Cpptraj(path, lines) if Cpptraj.recognises(lines) else Plain(path, lines)


def _parse_all(tasks: Iterator[Task]) -> Iterator[tuple[Layout, Parsed]]:
    """A few pieces at a time, so the text is never all in memory; and here, since sending it costs more."""
    while batch := list(islice(tasks, 8 * min(n_threads(), 16))):
        yield from zip((task.piece.layout for task in batch), run_here(parse, batch), strict=True)


def _read_sections(path: str, form: Format, wanted: Wanted, store: Store) -> list[_Section]:
    sections: dict[Layout, _Section] = {}

    def tasks() -> Iterator[Task]:
        for piece in scan.pieces(path, form):
            if piece.layout not in sections:
                where = f"{path}, from line {_first_row(piece)}," if sections else path
                sections[piece.layout] = _open(piece, wanted, where, isinstance(form, Xvg))
            yield Task(path, piece, sections[piece.layout].parsed)

    frames = empty = 0
    for layout, result in track(_parse_all(tasks()), "Reading a table"):
        section = sections[layout]
        if isinstance(form, Xvg) and not section.parts:
            frames = 0
        if len(result.values):
            section.add(result.values, store, path, frames)
        frames, empty = frames + len(result.values), empty + result.empty_rows
    if empty:
        form.notes.append(Note("empty_rows", f"{path}: skipped {empty} row(s) whose cells are all empty."))
    if not (filled := [section for section in sections.values() if section.parts]):
        raise InputError(f"{path} holds no complete rows of numbers.")
    return filled


def _open(piece: scan.Piece, wanted: Wanted, where: str, is_set: bool) -> _Section:
    names, roles = piece.layout.names, piece.layout.roles
    if is_set:  # a wanted column may be in another set
        found = [columns.matching(names, roles, item) for item in wanted or [] if isinstance(item, str)]
        by_name = wanted is not None and len(found) == len(wanted)
        chosen = [i for i, role in enumerate(roles) if wanted is not None or role is None]
        chosen = sorted({index for some in found for index in some}) if by_name else chosen
    else:
        chosen = columns.choose(names, roles, wanted, where)
    watched = [index for index, role in enumerate(roles) if role in (columns.BIAS, columns.FORCE)]
    return _Section(piece.layout, _first_row(piece), chosen, columns.clock_column(roles), watched)


def _first_row(piece: scan.Piece) -> int:
    return piece.line + piece.text.count(b"\n", 0, len(piece.text) - len(piece.text.lstrip()))


def _as_restarts(recording: Recording, sections: list[_Section]) -> None:
    """Sections follow one another in time, and their columns are matched by name."""
    shared = set.intersection(*(set(section.names) for section in sections))
    recording.names = names = [name for name in sections[0].names if name in shared]
    if not names:
        raise InputError(
            f"{recording.path}: its headers have no feature in common. It begins with "
            f"{columns.listed(sections[0].names)} and ends with {columns.listed(sections[-1].names)}. "
            "Split the file at the header that changes."
        )
    if lost := dict.fromkeys(name for section in sections for name in section.names if name not in shared):
        recording.left_out |= dict.fromkeys(lost, columns.NOT_THROUGHOUT)
    recording.runs = [
        end_to_end([picked(part, section.names, names) for section in sections for part in section.parts])
    ]


def _as_sets(recording: Recording, sections: list[_Section], wanted: Wanted) -> None:
    """The sets of an xvg file are further columns of the same frames."""
    first = sections[0]
    for number, section in enumerate(sections[1:], 2):
        if not (
            first.stamps
            and section.stamps
            and np.array_equal(np.concatenate(first.stamps), np.concatenate(section.stamps))
        ):
            raise InputError(
                f"{recording.path}: set {number}, from line {section.line}, does not have the times of "
                "set 1, so they are not columns of one run. Put each set in a file of its own."
            )
    every = {n: r for s in sections for n, r in zip(s.layout.names, s.layout.roles, strict=True)}
    names = list(every)
    recording.names = [names[i] for i in columns.choose(names, list(every.values()), wanted, recording.path)]
    runs = [end_to_end(section.parts) for section in sections if section.chosen]
    held = [name for section in sections for name in section.names]
    recording.runs = [picked(runs[0] if len(runs) == 1 else SideBySide(runs), held, recording.names)]


def _describe(recording: Recording, sections: list[_Section]) -> None:
    """Periodic ranges, the columns that were left out, and the signs of a bias."""
    used, biased = set(recording.names or []), []
    recording.named = all(section.layout.named for section in sections)
    for section in sections:
        layout = section.layout
        recording.periodic |= {name: span for name, span in layout.periodic.items() if name in used}
        for name, role in zip(layout.names, layout.roles, strict=True):
            if name not in used and role != columns.EMPTY:
                recording.left_out.setdefault(name, role or columns.NOT_ASKED)
            if role == columns.REFERENCE:
                biased.append(name)
        varies = np.max(section.extremes, axis=0) != np.min(section.extremes, axis=0)
        biased += [layout.names[section.watched[index]] for index in np.flatnonzero(varies)]
    recording.biased = list(dict.fromkeys(biased))


def _is_rama(path: str) -> bool:
    form = Xvg(path)
    for line in scan.head(path):
        if line.startswith("@"):
            form.comment(line.strip(), 0)
        elif line.strip() and not line.startswith("#"):
            return form.is_rama(len(line.split()))
    return False


def _read_rama(path: str, form: Xvg, wanted: Wanted, store: Store) -> Recording:
    def tasks() -> Iterator[Task]:
        for piece in scan.pieces(path, form):
            if piece.layout.roles[-1] != columns.TEXT:
                raise InputError(f"{path}, line {piece.line}: the rows must be φ, ψ and a residue.")
            yield Task(path, piece, [0, 1], 2)

    results = [result for _, result in _parse_all(tasks()) if len(result.values)]
    if not results:
        raise InputError(f"{path} holds no complete rows of numbers.")
    frames, names, notes = rama.frames_of(
        path,
        np.concatenate([result.values for result in results]),
        np.concatenate([result.labels for result in results if result.labels is not None]),
    )
    chosen = columns.choose(names, [None] * len(names), wanted, path)
    used = [names[index] for index in chosen]
    return Recording(
        path,
        "gmx rama",
        [store.keep(frames[:, chosen], path)],
        used,
        periodic=dict.fromkeys(used, NAMED_RANGES["degrees"]),
        notes=form.notes + notes,
        left_out={name: columns.NOT_ASKED for name in names if name not in used},
    )
