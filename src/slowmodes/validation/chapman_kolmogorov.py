"""The Chapman-Kolmogorov test: the model at lag τ, applied k times, against the data at lag kτ."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.folds import divide
from slowmodes.data.passes import total
from slowmodes.data.trajectories import Trajectories
from slowmodes.errors import InputError, whole_number
from slowmodes.kinetics.chain import advance
from slowmodes.kinetics.counts import count_transitions
from slowmodes.kinetics.model import KineticModel
from slowmodes.kinetics.states import States, states_of
from slowmodes.tica.base import model_of

TOLERANCE = 0.05  # of probability
_UNITS = 20


@dataclass(frozen=True, eq=False)
class ChapmanKolmogorov:
    """The probability of being in each state some time after being in another, as (times, from, to).

    errors: the standard error of observed − predicted, by a jackknife over runs or blocks.
    """

    times: Array
    time_unit: str
    predicted: Array
    observed: Array
    errors: Array

    @property
    def deviation(self) -> float:
        """The largest gap between the two that is left after allowing for three standard errors."""
        return float(np.nan_to_num(np.abs(self.observed - self.predicted) - 3 * self.errors).max(initial=0))

    @property
    def passed(self) -> bool:
        return self.deviation <= TOLERANCE

    def __repr__(self) -> str:
        verdict = "passed" if self.passed else "failed"
        return f"<Chapman-Kolmogorov test {verdict}: deviation {self.deviation:.3f}, tolerance {TOLERANCE}>"


def chapman_kolmogorov(
    model: Any, X: Any, states: int | States = 2, steps: Sequence[int] | None = None
) -> ChapmanKolmogorov:
    """Test a GMTM or an MSM, or its fitted estimator, on metastable states.

    The prediction starts from the very frames whose futures are observed, so runs need not be at
    equilibrium. `steps` are multiples of the lag; by default they reach the slowest timescale, or half a run.
    """
    model = model_of(model)
    if not isinstance(model, KineticModel):
        raise InputError("The Chapman-Kolmogorov test needs a GMTM or an MSM.")
    states = states_of(states, model) if isinstance(states, States) else model.metastable_states(states)
    return on_cell_labels(replace(states, model=model), model.cell_labels(model.chart.matching(X)), steps)


def on_cell_labels(
    states: States, cells: Trajectories, steps: Sequence[int] | None = None
) -> ChapmanKolmogorov:
    """The test of the states' model, on frames that have been assigned to its cells."""
    model = states.model
    lag, forward = model.lag_in(cells), model.chain.transition_matrix()
    member = states.indicators
    if steps is None:
        slowest = np.nan_to_num(model.timescales[:1].sum() / model.lag_time, posinf=1e9)
        most = min(max(slowest, 8), max(cells.usual_length / 2 / lag, 2), (max(cells.lengths) - 1) // lag)
        steps = np.linspace(1, max(most, 1), 6).round().astype(int).tolist()
    steps = sorted({whole_number("steps", step) for step in steps})
    results, ahead, reached = [], member, 0
    for step in steps:
        ahead, reached = advance(forward, ahead, step - reached), step
        units = divide(cells.lengths, cells.lag_frames(step * lag), _UNITS)
        parts = count_transitions(cells, step * lag, len(member), units)
        # For each unit: the pairs from each state that the model expects in each state, and those seen there.
        starts = [member * (part @ member.sum(axis=1))[:, None] for part in parts]
        sums = np.array(
            [(start.T @ ahead, member.T @ (part @ member)) for start, part in zip(starts, parts, strict=True)]
        )
        results.append(_compared(sums, step * lag))
    predicted, observed, errors = map(np.array, zip(*results, strict=True))
    return ChapmanKolmogorov(np.array(steps) * model.lag_time, model.time_unit, predicted, observed, errors)


def _compared(sums: Array, span: int) -> tuple[Array, Array, Array]:
    whole, n = total(sums), len(sums)
    with np.errstate(invalid="ignore", divide="ignore"):
        predicted, observed = whole / whole.sum(axis=-1, keepdims=True)
        rest = (whole - sums) / (whole - sums).sum(axis=-1, keepdims=True)
        # An outcome that was never seen has no spread among the units, yet is no surer than its few trials.
        least = np.sqrt(predicted * (1 - predicted) * span / whole[1].sum(axis=-1, keepdims=True))
    # A state that only one unit has cannot be judged, and gets NaN.
    return predicted, observed, np.maximum(np.sqrt(n - 1) * (rest[:, 1] - rest[:, 0]).std(axis=0), least)
