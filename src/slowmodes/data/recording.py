"""What a reader understood of one file, and how its time stamps divide it into runs."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.angles import Range
from slowmodes.data.runs import JoinedRun, Run
from slowmodes.errors import Note


@dataclass
class Recording:
    """One file.

    names: None where the file does not name its columns.
    interval: the step of the file's own time stamps; None where it has none that can be trusted.
    time_unit: the unit of those stamps; None where the file does not state it.
    spans: the first and last stamp of each run, for joining continuation files.
    counted: the stamps count steps or frames, so no unit makes them times.
    named: False where `names` are only the positions of the columns.
    left_out: the columns that are not features, each with the reason.
    biased: the columns that show a bias at work.
    """

    path: str
    kind: str
    runs: list[Run]
    names: list[str] | None = None
    interval: float | None = None
    time_unit: str | None = None
    spans: list[tuple[float, float]] | None = None
    periodic: dict[str, Range] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    counted: bool = False
    named: bool = True
    left_out: dict[str, str] = field(default_factory=dict)
    biased: list[str] = field(default_factory=list)

    def divide(self, stamps: Array, resolution: float = 0.0) -> None:
        """Divide the single run by its stamps, which are rounded to `resolution`.

        Where time runs on, one run. Where it repeats one frame, the twin is dropped. Where it goes back
        or jumps, a new run starts. Stamps that do not mostly advance say nothing, and are ignored.
        """
        (whole,) = self.runs
        steps = np.diff(np.asarray(stamps, dtype=float))
        if not len(steps) or np.mean(steps > 0) <= 0.5:
            return
        usual = float(np.quantile(steps[steps > 0], 0.5, method="lower"))
        even = (steps > 0) & (np.abs(steps - usual) <= max(0.01 * usual, min(2 * resolution, 0.6 * usual)))
        self.interval = float(f"{steps[even].mean():.6g}")
        twins, breaks = steps == 0, ~even & (steps != 0)
        self.runs, self.spans = [], []
        edges = [0, *(np.flatnonzero(breaks) + 1).tolist(), whole.length]
        for start, stop in pairwise(edges):
            dropped = (np.flatnonzero(twins[start : stop - 1]) + start + 1).tolist()
            kept = zip([start, *(row + 1 for row in dropped)], [*dropped, stop], strict=True)
            parts = [whole.cut(a, b) for a, b in kept if b > a]
            self.runs.append(parts[0] if len(parts) == 1 else JoinedRun(parts))
            self.spans.append((float(stamps[start]), float(stamps[stop - 1])))
        if twins.any():
            self.notes.append(
                Note("repeated_frames", f"{self.path}: dropped {twins.sum()} repeated frame(s).")
            )
        if breaks.any():
            row = edges[1]
            self.notes.append(
                Note(
                    "restart",
                    f"{self.path}: time goes from {stamps[row - 1]:g} to {stamps[row]:g} at frame {row}, "
                    f"so a new run starts there. The file holds {len(self.runs)} runs.",
                )
            )
