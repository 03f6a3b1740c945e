"""Every public feature at a small, a usual and ten times the usual size, beside a peer where there is one."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.common import Rows, correlated, race, timed
from benchmarks.sweep_cases import cases

SIZES = (3_000, 70_000, 700_000)  # frames of 37 columns, in 7 runs
_BRIEF = 0.02  # seconds. A pause before such a call leaves the caches cold, which is most of its time.


def run() -> Rows:
    table: dict[str, list[str]] = {}
    gaps = []
    for n_frames in SIZES:
        runs = np.array_split(correlated(n_frames, 37, np.float32, seed=5), 7)
        with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, SLOWMODES_CACHE=folder):
            for name, *works in cases(runs, Path(folder)):
                cell, ratio = measure(works)
                table.setdefault(name, []).append(cell)
                gaps += [(ratio, f"{name} on {n_frames:,} frames")] if ratio else []
    yield f"seconds (times as fast as the peer) | {' | '.join(f'{n:,} frames' for n in SIZES)}"
    yield from (f"{name} | {' | '.join(cells)}" for name, cells in table.items())
    yield "least ahead: " + "; ".join(f"{name}, {ratio:.1f}×" for ratio, name in sorted(gaps)[:6])


def measure(works: list[Callable[[], object]]) -> tuple[str, float | None]:
    """A cell of the table, and the ratio in it. A call that loses after a pause has that ratio shown too."""
    paused = best = race(*works, repeats=1 if len(works) == 1 else 3)
    if paused[0] < _BRIEF:
        turns = [[min(timed(work)[1] for _ in range(5)) for work in works] for _ in range(3)]
        best = np.min([paused, *turns], axis=0).tolist()
    if len(works) == 1:
        return f"{best[0]:.2g}", None
    behind = (
        f"; {paused[1] / paused[0]:.1f}× after a pause" if paused[0] > paused[1] and best != paused else ""
    )
    return f"{best[0]:.2g} ({best[1] / best[0]:.1f}×{behind})", best[1] / best[0]
