"""Signs that fitted coordinates are not slow processes. Each looks at a few frames first, to be cheap."""

from collections.abc import Callable
from functools import partial

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.blocks import Block
from slowmodes.data.passes import Pass
from slowmodes.data.trajectories import Trajectories
from slowmodes.errors import Note
from slowmodes.tica.model import SlowModel

_PROCESSES = 3
_MOST_RUNS = 32
NO_SLOW_PROCESS = Note("no_slow_process", "No process outlasts the lag: the correlations are those of noise.")
_RANDOM_WALK = Note(
    "random_walk",
    "The slow modes are cosines of time, as those of a random walk are. They are not states, and their "
    "timescales reflect only the length of the runs. Sample for longer.",
)


def doubts(
    data: Trajectories, model: SlowModel, n_functions: int | None = None, gaps: bool = True
) -> list[Note]:
    """Notes on too little data, on runs that never meet, on random walks and on noise.

    `n_functions` is the number of basis functions that the model could combine. A model that has a
    connected set needs no search for `gaps`.
    """
    n_pairs, n_functions = data.n_pairs(model.lag), n_functions or model.width
    if n_pairs <= 2 * n_functions:
        message = (
            f"{n_pairs} pairs of frames cannot determine {n_functions} coefficients: the fit means nothing."
        )
        return [Note("too_few_frames", message + " Use more frames or fewer features.")]
    # A model that needs a connected set keeps hardly any of a random walk, so look at the frames instead.
    if getattr(model, "dropped_share", 0) > 0.2 and _look_like_cosines(
        _traces(data, partial(_principal, model))
    ):
        return [_RANDOM_WALK]
    if not len(model.eigenvalues) or model.eigenvalues[0] < noise_level(n_functions, n_pairs):
        return [NO_SLOW_PROCESS]
    long_lived = model.timescales[0] > data.usual_length * model.clock.dt / 20
    long_lived &= len(data) <= _MOST_RUNS
    gaps &= len(data) > 1
    if not (gaps or long_lived):
        return []
    traces = _traces(data, model.project)
    if long_lived and _look_like_cosines(traces):
        return [_RANDOM_WALK]
    joined, firsts = np.concatenate(traces), np.cumsum([0, *map(len, traces[:-1])])
    spans = np.stack([np.minimum.reduceat(joined, firsts), np.maximum.reduceat(joined, firsts)], axis=1)
    if gaps and _has_gap(spans) and _has_gap(_spans(data, model)):
        return [
            Note(
                "disconnected",
                "The runs fall into groups that never meet along a slow coordinate. "
                "No transition joins them, "
                "so the timescale of that coordinate and the groups' relative populations are unknown.",
            )
        ]
    return []


def noise_level(n_functions: int, n_pairs: float) -> float:
    """Above the largest eigenvalue of pure noise, which is about √(2d / M) by the semicircle law."""
    return float((np.sqrt(2 * n_functions) + 3) / np.sqrt(n_pairs))


def _traces(data: Trajectories, project: Callable[[Array], Array]) -> list[Array]:
    """The first few coordinates, at evenly spaced frames of some of the runs."""
    runs = data.runs[:: -(-len(data) // _MOST_RUNS)]
    rows = [_evenly(run.length) for run in runs]
    frames = np.concatenate([run.take(some) for run, some in zip(runs, rows, strict=True)])
    return np.split(project(frames)[:, :_PROCESSES], np.cumsum([len(some) for some in rows])[:-1])


def _evenly(length: int) -> Array:
    return np.arange(length) if length <= 64 else np.arange(64) * (length - 1) // 63


def _principal(model: SlowModel, frames: Array) -> Array:
    points = model.chart(frames)
    return np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[0]


def _look_like_cosines(traces: list[Array]) -> bool:
    """Whether, for several coordinates, a few half-waves carry nearly all the variance within the runs."""
    smooth = overall = np.zeros(traces[0].shape[1])
    for n in {len(trace) for trace in traces if len(trace) >= 32}:
        alike = np.array([trace for trace in traces if len(trace) == n])
        waves = np.sqrt(2 / n) * np.cos(np.pi * np.outer(np.arange(1, 7), np.arange(n) + 0.5) / n)
        smooth = smooth + ((waves @ alike) ** 2).sum(axis=(0, 1))
        overall = overall + n * alike.var(axis=1).sum(axis=0)
    return len(smooth) > 1 and bool(np.all(smooth > 0.6 * overall) and smooth.sum() > 0.8 * overall.sum())


def _has_gap(spans: Array) -> bool:
    """Whether the ranges (runs, low and high, coordinates) leave a gap along any coordinate."""
    order = np.argsort(spans[:, 0], axis=0)
    low, high = (np.take_along_axis(spans[:, end], order, axis=0) for end in (0, 1))
    gaps = low[1:] - np.maximum.accumulate(high, axis=0)[:-1]
    # Many short runs leave small gaps in the tails, between a run or two and the rest.
    share = np.arange(1, len(spans))[:, None] / len(spans)
    return bool(np.any((gaps > 0) & (np.minimum(share, 1 - share) >= 0.01)))


def _spans(data: Trajectories, model: SlowModel) -> Array:
    pieces = Pass(data, width=model.width).sum(partial(_piece_spans, model))
    starts, low, high = (np.concatenate(part) for part in zip(*pieces, strict=True))
    firsts = np.searchsorted(starts, np.cumsum([0, *data.lengths[:-1]]))
    return np.stack([np.minimum.reduceat(low, firsts), np.maximum.reduceat(high, firsts)], axis=1)


def _piece_spans(model: SlowModel, block: Block) -> list[tuple[Array, Array, Array]]:
    values, firsts = model.project(block.frames)[:, :_PROCESSES], np.cumsum(block.sizes) - block.sizes
    return [(block.starts, np.minimum.reduceat(values, firsts), np.maximum.reduceat(values, firsts))]
