"""What is wrong with a result, in plain words."""

from collections.abc import Iterator

import numpy as np

from slowmodes.analysis.estimates import Estimates
from slowmodes.arrays import Array
from slowmodes.data.trajectories import Trajectories
from slowmodes.errors import Note
from slowmodes.kinetics.model import KineticModel
from slowmodes.tica.model import SlowModel
from slowmodes.validation.chapman_kolmogorov import TOLERANCE, ChapmanKolmogorov
from slowmodes.validation.events import round_trips

AGREEMENT = 0.08  # between two models' timescales
_FEW, _ENOUGH = 5, 10  # round trips


def on_sampling(
    model: KineticModel, linear: SlowModel, data: Trajectories, found: Estimates
) -> Iterator[Note]:
    """No one sign of too little data suffices, so each is looked for."""
    times, trips, reasons = model.timescales[: len(found.timescales)], found.round_trips, []
    slow = np.flatnonzero(times >= 2 * model.lag_time)
    if rare := [k for k in slow if k < 3 and trips[k] < _FEW]:
        reasons += [f"process {k + 1} made {trips[k]} round trip(s)" for k in rare]
    slowest = float(np.nan_to_num(times[0], posinf=1e300)) / model.clock.dt if len(slow) else 0.0
    if data.n_frames < 10 * slowest:
        reasons.append("all the runs together are shorter than ten of the slowest timescale")
    if model.dropped_share > 0.05:
        reasons.append(
            f"{model.dropped_share:.0%} of the frames lie where the data does not go both to and from"
        )
    # A model loses a one-way event with the frames that it drops. The linear coordinate keeps it.
    elif (
        linear.timescales[0] / linear.clock.dt > max(2 * slowest, 3 * linear.lag)
        and round_trips(linear, data)[0] == 0
    ):
        reasons.append("the slowest linear coordinate makes a change that never reverses")
    if reasons:
        yield Note(
            "undersampled",
            f"The data is undersampled: {'; '.join(reasons)}. The slowest kinetics and the populations "
            "are not determined. Run longer, or start new runs from the rare states.",
        )
    for k in slow:
        if k not in rare and trips[k] < _ENOUGH:
            yield Note(
                "caution",
                f"Process {k + 1} rests on {trips[k]} round trip(s). Quote its interval, "
                "not its value alone.",
            )
    for state in np.flatnonzero(found.lost >= 0.05):
        yield Note(
            "fragile_state",
            f"State {state} is missing from {found.lost[state]:.0%} of the bootstrap replicates, so its "
            "population and rates rest on very few runs.",
        )


def on_memory(model: KineticModel, rising: Array, test: ChapmanKolmogorov | None) -> Iterator[Note]:
    reasons = []
    if rising.any():
        listed = ", ".join(str(k + 1) for k in np.flatnonzero(rising))
        reasons.append(
            f"timescale {listed} has not converged: it still grows with the lag, and is a lower bound"
        )
    if test is not None and not test.passed:
        reasons.append(
            f"the Chapman-Kolmogorov test fails, by {test.deviation:.2f} in probability where {TOLERANCE} "
            "is allowed"
        )
    if reasons:
        yield Note(
            "not_markovian",
            f"The dynamics are not Markovian at a lag of {model.clock.describe(model.lag)}: "
            f"{'; '.join(reasons)}. "
            "The features probably hide a slow motion. Try others, or a longer lag.",
        )


def disagreement(gmtm: KineticModel, msm: KineticModel, trips: Array) -> tuple[float, bool]:
    """The largest relative gap between the models' timescales, and whether any is too large to agree.

    Those of the processes in `trips` that outlast the lag are compared. One with few events may differ
    a little more.
    """
    theirs = msm.timescales[: len(trips)]
    ours = np.pad(gmtm.timescales, (0, len(trips)))[: len(theirs)]
    slow = (theirs >= msm.lag_time) | (ours >= 2 * msm.lag_time)
    gaps = np.nan_to_num(np.abs(ours / theirs - 1), nan=1.0) * slow
    allowed = np.clip(0.4 / np.sqrt(np.maximum(trips, 1)), AGREEMENT, 1.25 * AGREEMENT)
    return float(gaps.max(initial=0)), bool((gaps > allowed).any())
