"""What an expert would choose, and why: the two lags, and the numbers of components and of states."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.trajectories import Trajectories
from slowmodes.kinetics.chain import reciprocal
from slowmodes.kinetics.model import KineticModel
from slowmodes.kinetics.states import METASTABLE, find_states
from slowmodes.msm.model import MSMModel
from slowmodes.tica.diagnostics import noise_level
from slowmodes.tica.linear import TICA
from slowmodes.tica.model import TICAModel
from slowmodes.validation.lag_scan import LagScan

if TYPE_CHECKING:
    from slowmodes.gmtm.model import GMTMModel

MOST_COMPONENTS = 10
RISE = 1.15  # the most that a converged timescale grows when the lag is four times as long
_SUSTAINED = 1.28  # and when it is eight times as long
_MOST_STATES = 8
_GAP = 1.5
# Halving one harmonic well explains 2/π of its slow coordinate. Wells behind barriers explain over 0.8.
_SHARP = 0.72


@dataclass(frozen=True)
class Choice:
    """An argument of `analyze`, the value that it took, and the evidence for that."""

    setting: str
    value: str
    reason: str


def tica_lag(data: Trajectories) -> tuple[int, str]:
    first = TICA(1, 1).fit(data).model_
    slowest = float(np.nan_to_num(first.timescales[0] / first.lag_time, posinf=1e12))
    lag = max(1, int(min(slowest / 10 + 0.5, data.usual_length / 20)))
    return lag, (
        f"A tenth of the slowest linear timescale at one frame ({data.clock.describe(slowest)}), "
        "but at least a frame and at most a twentieth of the usual run."
    )


def n_components(model: TICAModel) -> tuple[int, str]:
    values = model.eigenvalues
    variance = np.cumsum(values**2 * (values > noise_level(model.width, model.n_pairs)))
    n = min(int(np.clip(np.searchsorted(variance, 0.95 * variance[-1]) + 1, 2, MOST_COMPONENTS)), len(values))
    if not variance[-1]:
        return n, "No component stands out from the noise."
    return n, (
        f"They hold {variance[n - 1] / variance[-1]:.0%} of the kinetic variance that stands out from the "
        f"noise. The aim is 95%, with 2 to {MOST_COMPONENTS} components."
    )


def n_microstates(data: Trajectories, lag: int) -> tuple[int, str]:
    n = int(np.clip(np.sqrt(data.n_pairs(lag)) / 2, 2, 200))
    return n, "Half the root of the number of pairs, and at most 200."


def rise(scan: LagScan, index: int, factor: int) -> Array:
    """t(factor · τ) / t(τ) of the four slowest processes; NaN where the scan cannot tell."""
    later = np.flatnonzero(scan.lags <= factor * scan.lags[index] * 1.2)[-1]
    now, then = scan.timescales[[index, later], :4]
    # A timescale much shorter than the lag is noise, which grows with the lag. The slowest is tried further.
    resolved = now >= scan.lag_times[later] * np.where(np.arange(len(now)) == 0, 0.5, 1.0)
    resolved[0] |= factor == 4 and now[0] >= scan.lag_times[index] / 2
    return np.where(resolved & (scan.lags[later] > (factor - 3) * 1.1 * scan.lags[index]), then / now, np.nan)


def still_rising(scan: LagScan, index: int) -> Array:
    """For each of the four slowest timescales, whether it grows for too long to be wandering by chance."""
    near, far = rise(scan, index, 4), rise(scan, index, 8)
    return np.where(np.isnan(far), near > RISE, far > _SUSTAINED)


def model_lag(scan: LagScan, longest: float) -> tuple[int, str]:
    """The lag in frames, of at most `longest`."""
    slowest = np.nan_to_num(scan.timescales[:, 0] / scan.lag_times)
    allowed = [i for i, lag in enumerate(scan.lags) if lag <= longest and slowest[i] >= 3] or [0]
    level = [i for i in allowed if not (still_rising(scan, i) | (rise(scan, i, 4) > RISE)).any()]
    if not level:
        reason = "The timescales never level off. This is the longest lag that resolves the slowest."
        if 2 * scan.lags[allowed[-1]] > longest:
            reason = (
                "The timescales never level off. This is the longest lag that runs of the usual length allow."
            )
        return int(scan.lags[allowed[-1]]), reason
    index = level[0]
    reason = f"The first lag at which timescales grow by under {RISE - 1:.0%} when it is quadrupled."
    # Slow creep passes that test, so go on while the lag is short beside every process that stands apart.
    times = scan.timescales[index]
    apart = np.flatnonzero((times[:-1] >= _GAP * times[1:]) & (times[:-1] >= 2 * scan.lag_times[index]))
    fastest = times[apart[-1]] if len(apart) else times[0]
    short = [i for i in allowed if not still_rising(scan, i).any() and slowest[i] >= 14]
    resolving = [i for i in short if scan.lag_times[i] <= fastest / 2.5]
    # But the slowest comes first: if it is still creeping there, give up resolving the fastest.
    settled = [i for i in short if scan.timescales[i, 0] >= 0.96 * scan.timescales[short[-1], 0]]
    if (later := max([index, *resolving, *settled[:1]])) > index:
        index = later
        reason = (
            f"Timescales are nearly level from {scan.lags[level[0]]} frame(s) on. This is the nearest to a "
            "twentieth of the slowest that the faster ones allow."
        )
    return int(scan.lags[index]), reason


def n_states(model: MSMModel, trips: Array) -> tuple[int, str]:
    times = np.nan_to_num(np.pad(model.timescales, (0, _MOST_STATES)), posinf=1e300)
    # A faster process that hardly ever happens is an excursion, and must not hide a gap or make one.
    real = [k for k in range(len(trips)) if k < 3 or trips[k] >= 5]
    for n in range(min(_MOST_STATES, len(trips) + 1), 1, -1):
        following = times[next((k for k in real if k >= n - 1), len(trips))]
        if real[: n - 1] != list(range(n - 1)) or times[n - 2] < max(2 * model.lag_time, _GAP * following):
            continue
        states = find_states(model, n)
        if len(states) == n and states.metastability.min() >= METASTABLE and states.sharpness >= _SHARP:
            gap = f"{times[n - 2] / following:,.1f} times the next" if following else "the last"
            return n, (
                f"The most that are metastable and sharply divided. Timescale {n - 1} is {gap}, and at "
                "least twice the lag."
            )
    return 1, "No slow process that stands apart from the rest divides the data sharply."


def n_gaussians(model: "GMTMModel") -> tuple[int, str]:
    tried = zip(model.scores.get("n_gaussians", []), model.scores.get("score", []), strict=True)
    scores = ", ".join(f"{score:.2f} with {m}" for m, score in tried)
    reason = f"Gaussians were added until more would not help. The held-out score was {scores}."
    return model.n_gaussians, reason if scores else "There are too few frames to compare numbers."


def off_equilibrium(model: KineticModel, data: Trajectories) -> float:
    """The share of the frames that would have to move for them to have the model's populations."""
    frames = np.where(model.populations > 0, model.populations * reciprocal(model.weight_factors(data)[0]), 0)
    return float(np.abs(frames / frames.sum() - model.populations).sum() / 2)
