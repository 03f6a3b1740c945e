"""`slowmodes inspect`: what was understood of the input, before any fit."""

import shutil
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from slowmodes.cli import inputs
from slowmodes.errors import printable

if TYPE_CHECKING:
    from slowmodes.data.recording import Recording
    from slowmodes.data.trajectories import Trajectories

_MOST_LINES, _MOST_NAMES = 30, 100


def inspect(
    files: inputs.Files,
    top: inputs.Top = None,
    features: inputs.Features = None,
    columns: inputs.Columns = None,
    dt: inputs.Dt = None,
    periodic: inputs.Periodic = None,
    stride: inputs.Stride = 1,
    discard: inputs.Discard = None,
    join: inputs.Join = False,
) -> None:
    """Show how the files are read: runs, frames, interval, columns, periodicity and restarts."""
    found, data = inputs.open_inputs(files, top, features, columns, dt, periodic, stride, discard, join)
    interval = "unknown; times are in frames" if data.dt is None else f"{data.dt:g} {data.time_unit}"
    total = "" if data.dt is None else f" ({data.clock.describe(data.n_frames)})"
    used = set(data.names)
    left_out = {name: why for each in found.recordings for name, why in each.left_out.items()}
    ranges = {name: f"{low:g} to {high:g}" for name, (low, high) in data.periodic.items()}
    _show("Files", _shortened([_file(each) for each in found.recordings]))
    _show("Runs", [f"{len(data):,}", *_shortened([_run(data, index) for index in range(len(data))])])
    _show("Frames", [f"{data.n_frames:,}{total}"])
    _show("Interval", [interval])
    _show("Columns", [f"{data.n_columns:,}: {_names(data.names)}"])
    _show("Periodic", list(_grouped(ranges)) or ["none"])
    _show("Left out", _grouped({name: why for name, why in left_out.items() if name not in used}))
    notes = [f"[{note.code}] {note.message}" for note in data.notes if note.code != "columns_left_out"]
    _show("Notes", _shortened(notes))


def _file(recording: "Recording") -> str:
    frames = sum(run.length for run in recording.runs)
    return f"{recording.path}: {recording.kind}, {frames:,} frame(s) in {len(recording.runs):,} run(s)"


def _run(data: "Trajectories", index: int) -> str:
    length = data.runs[index].length
    first, last = data.origin(index, 0), data.origin(index, length - 1)
    end = last.frame if last.file == first.file else f"{last.file} frame {last.frame}"
    return f"run {index}: {length:,} frame(s), {first.file} frame {first.frame} to {end}"


def _grouped(labels: dict[str, str]) -> Iterator[str]:
    groups = defaultdict(list)
    for name, label in labels.items():
        groups[label].append(name)
    return (f"{label}: {_names(names)}" for label, names in groups.items())


def _names(names: list[str]) -> str:
    from slowmodes.data.columns import listed

    return listed(names, _MOST_NAMES)


def _shortened(lines: list[str]) -> list[str]:
    extra = len(lines) - _MOST_LINES
    return lines if extra <= 1 else [*lines[:_MOST_LINES], f"and {extra:,} more"]


def _show(heading: str, lines: Iterable[str]) -> None:
    width = shutil.get_terminal_size((10_000, 24)).columns
    for line in lines:
        text = printable(line)
        print(
            textwrap.fill(
                text,
                max(width, 40),
                initial_indent=f"{heading:<10}",
                subsequent_indent=" " * 12,
                break_long_words=False,
                break_on_hyphens=False,
            )
        )
        heading = ""
