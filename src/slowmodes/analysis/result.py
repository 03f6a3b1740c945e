"""The result of `analyze`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from slowmodes.analysis import tables
from slowmodes.analysis.assigned import Assigned
from slowmodes.analysis.choices import Choice
from slowmodes.analysis.contrast import Contrast, contrast
from slowmodes.analysis.estimates import Estimates
from slowmodes.analysis.landscape import Landscape, landscape
from slowmodes.analysis.restarts import restart_frames
from slowmodes.analysis.state_map import StateMap
from slowmodes.arrays import Array
from slowmodes.data.trajectories import Trajectories
from slowmodes.errors import Note, whole_number
from slowmodes.kinetics.model import KineticModel
from slowmodes.kinetics.representatives import Frames, frames_along, spread_along, state_frames
from slowmodes.kinetics.states import States
from slowmodes.tica.base import projected
from slowmodes.validation.chapman_kolmogorov import ChapmanKolmogorov
from slowmodes.validation.lag_scan import LagScan


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Analysis:
    """Times are in `time_unit`. NaN stands for a number that the data cannot support.

    data: what was analysed.
    assigned: its frames in the cells of the headline model.
    estimators: those of "tica", "msm", "kernel_tica" and "gmtm" that were fitted.
    model: the name of the one that gives the headline answer, and so the `states` and the `estimates`.
    compared: the timescales of each.
    scan: the MSM's implied timescales.
    notes: all that there is to say. `warnings` leaves out the routine part.
    """

    data: Trajectories
    assigned: Assigned
    estimators: dict[str, Any]
    model: str
    states: States
    estimates: Estimates
    compared: dict[str, Array]
    scan: LagScan
    chapman_kolmogorov: ChapmanKolmogorov | None
    choices: tuple[Choice, ...]
    notes: tuple[Note, ...]
    settings: dict[str, Any]

    @property
    def tics(self) -> Trajectories:
        """The kinetic map of the data, to which all but tICA were fitted."""
        return self.assigned.tics

    @property
    def headline(self) -> KineticModel:
        return self.states.model

    @property
    def time_unit(self) -> str:
        return self.headline.time_unit

    @property
    def lag(self) -> float:
        return self.headline.lag_time

    @property
    def timescales(self) -> Array:
        return self.estimates.timescales

    @property
    def intervals(self) -> Array:
        return self.estimates.intervals

    @property
    def populations(self) -> Array:
        return self.estimates.populations

    @property
    def mfpt(self) -> Array:
        return self.estimates.mfpt

    @property
    def warnings(self) -> list[Note]:
        return [note for note in self.notes if not note.routine]

    @cached_property
    def labels(self) -> Trajectories:
        """The state of each frame, in one column; −1 outside the connected set."""
        return self._states_on_cells.labels(self.assigned.cells)

    @cached_property
    def slow_coordinates(self) -> Trajectories:
        """The headline model's, at unit variance: one for each timescale, and at least one."""
        return projected(*self.assigned.quickest, n=self.state_map.n_processes)

    @cached_property
    def landscape(self) -> Landscape:
        """Over the data's own columns where it has only one or two, and otherwise over the first two tICs."""
        few = self.data.n_columns <= 2
        axes = (
            self.data
            if few
            else self.tics.replace(names=[f"tIC {k + 1} (kinetic map)" for k in range(self.tics.n_columns)])
        )
        return landscape(*self.assigned.quickest, axes, self.labels, len(self.states))

    @cached_property
    def contrast(self) -> Contrast:
        """The features and residues that tell the states apart."""
        return contrast(self.data, self.labels, len(self.states))

    @property
    def state_map(self) -> StateMap:
        """What places new frames in these states. `slowmodes.save` stores this much of an analysis."""
        spec = self.data.featurizer and self.data.featurizer.spec
        return StateMap(
            self.estimators["tica"], self.states, max(len(self.timescales), 1), tuple(spec) if spec else None
        )

    def state_frames(self, n: int = 10) -> list[Frames]:
        """For each state, `n` (run, frame) pairs from its core. `data.origin` gives each one's file."""
        return state_frames(self._states_on_cells, self.assigned.cells, n, self.settings["seed"])

    def frames_along(self, process: int = 0, n: int = 10) -> Frames:
        """(run, frame) pairs from one end of a slow coordinate to the other. Process 0 is the slowest."""
        if whole_number("process", process, least=0) < self.slow_coordinates.n_columns:
            return spread_along(self.slow_coordinates, process, n)
        return frames_along(*self.assigned.quickest, process, n)

    def restart_frames(self, n: int) -> Frames:
        """`n` (run, frame) pairs from the least-sampled states, to start new runs from."""
        return restart_frames(self.states, self.assigned.cells, n, self.settings["seed"])

    @cached_property
    def _states_on_cells(self) -> States:
        return self.assigned.on_cells(self.states)

    def summary(self) -> dict[str, Any]:
        """What summary.json holds."""
        found, test = self.estimates, self.chapman_kolmogorov
        states = [
            {
                "population": found.populations[k],
                "interval": found.population_intervals[k],
                "mfpt_to_rest": found.exit_times[k],
                "mfpt_from_rest": found.entry_times[k],
                "lost": found.lost[k],
            }
            for k in range(len(self.states))
        ]
        return _plain(
            {
                "time_unit": self.time_unit,
                "lag": self.lag,
                "n_frames": self.data.n_frames,
                "n_trajectories": len(self.data),
                "model": self.model,
                "timescales": found.timescales,
                "intervals": found.intervals,
                "round_trips": found.round_trips,
                "models": {name: {"timescales": times} for name, times in self.compared.items()},
                "states": states,
                "mfpt": found.mfpt,
                "mfpt_intervals": found.mfpt_intervals,
                "passages": found.passages,
                "dropped_share": self.headline.dropped_share,
                "chapman_kolmogorov": test and {"passed": test.passed, "deviation": test.deviation},
                "choices": [vars(choice) for choice in self.choices],
                "warnings": [vars(note) for note in self.warnings],
                "notes": [vars(note) for note in self.notes if note.routine],
            }
        )

    def __repr__(self) -> str:
        return tables.as_text(self)

    def _repr_html_(self) -> str:
        return tables.as_html(self)


def _plain(value: Any) -> Any:
    """As JSON's own types, with null for NaN and infinity."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_plain(part) for part in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value
