"""Results as files for other programs: CSV tables, and one row for each frame in .npy arrays."""

import csv
from collections.abc import Iterable, Sequence
from itertools import accumulate, permutations
from pathlib import Path
from typing import Any

import numpy as np

from slowmodes.analysis.result import Analysis
from slowmodes.data.trajectories import Trajectories
from slowmodes.kinetics.representatives import Frames

_ROWS = 2**18


def write_csv(path: Path, headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        csv.writer(file).writerows([_cell(value) for value in row] for row in (headers, *rows))


def write_tables(result: Analysis, folder: Path) -> None:
    found, unit, scan = result.estimates, result.time_unit, result.scan
    time = [f"{name} ({unit})" for name in ("low", "high")]
    write_csv(
        folder / "timescales.csv",
        ["process", f"timescale ({unit})", *time, "round trips"],
        ([k + 1, t, *found.intervals[k], found.round_trips[k]] for k, t in enumerate(found.timescales)),
    )
    energies = result.states.free_energies
    write_csv(
        folder / "states.csv",
        ["state", "population", "low", "high", "free energy (kT)"],
        ([k, p, *found.population_intervals[k], energies[k]] for k, p in enumerate(found.populations)),
    )
    write_csv(
        folder / "passages.csv",
        ["from", "to", f"mean first passage time ({unit})", *time, f"rate (1/{unit})", "passages seen"],
        (
            [*pair, found.mfpt[pair], *found.mfpt_intervals[pair], 1 / found.mfpt[pair], found.passages[pair]]
            for pair in permutations(range(len(result.states)), 2)
        ),
    )
    write_csv(
        folder / "implied_timescales.csv",
        [f"lag ({unit})", "process", f"timescale ({unit})", *time],
        (
            [scan.lag_times[i], k + 1, t, *scan.intervals[i, k]]
            for (i, k), t in np.ndenumerate(scan.timescales)
        ),
    )
    write_csv(
        folder / "features.csv",
        ["feature", *(f"separation of state {k}" for k in range(len(result.states)))],
        ([name, *row] for name, row in zip(result.contrast.names, result.contrast.separation.T, strict=True)),
    )


def write_frame_list(path: Path, data: Trajectories, groups: dict[str, Frames]) -> None:
    rows = (
        [name, run, frame, *data.origin(run, frame)] for name, some in groups.items() for run, frame in some
    )
    write_csv(path, ["what", "run", "frame", "file", "frame in file"], rows)


def write_frames(folder: Path, labels: Trajectories, coordinates: Trajectories) -> None:
    """All runs end to end, and a table of where each begins."""
    folder.mkdir(exist_ok=True)
    _write_array(folder / "states.npy", labels, "<i2", (labels.n_frames,))
    _write_array(
        folder / "slow_coordinates.npy", coordinates, "<f4", (labels.n_frames, coordinates.n_columns)
    )
    firsts = accumulate([0, *labels.lengths])
    write_csv(
        folder / "runs.csv",
        ["run", "first row", "frames", "file", "first frame in file"],
        ([run, next(firsts), n, *labels.origin(run, 0)] for run, n in enumerate(labels.lengths)),
    )


def _write_array(path: Path, data: Trajectories, dtype: str, shape: tuple[int, ...]) -> None:
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": dtype, "fortran_order": False, "shape": shape})
        for run in data.runs:
            for start in range(0, run.length, _ROWS):
                file.write(run.read(start, min(start + _ROWS, run.length)).astype(dtype).tobytes())


def _cell(value: Any) -> Any:
    if isinstance(value, str):  # a spreadsheet runs what starts as a formula does
        return (
            f"'{value}"
            if value.lstrip().startswith(("=", "+", "-", "@")) or value[:1] in ("\t", "\r")
            else value
        )
    if isinstance(value, float | np.floating):
        return f"{value:.8g}" if np.isfinite(value) else ""
    return value
