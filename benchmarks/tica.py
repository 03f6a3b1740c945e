"""Linear tICA against deeptime's, and against its own two rank-k updates."""

import numpy as np
from deeptime.decomposition import TICA

import slowmodes as sm
from benchmarks.common import Rows, correlated, race

LAGS = [1, 2, 4, 8, 16, 32, 64, 128]


def peer(runs: list[np.ndarray], lag: int) -> np.ndarray:
    return TICA(lagtime=lag, scaling=None, epsilon=1e-12).fit(runs).fetch_model().singular_values


def run() -> Rows:
    for n_runs, n_frames, width in [
        (1, 2_000_000, 10),
        (1, 1_000_000, 100),
        (1, 200_000, 500),
        (2000, 200, 100),
    ]:
        for dtype in (np.float32, np.float64):
            yield case(correlated(n_runs * n_frames, width, dtype), n_runs)
    runs = [correlated(1_000_000, 100)]
    ours, theirs = race(
        lambda: sm.TICA().fit_lags(runs, LAGS), lambda: [peer(runs, lag) for lag in LAGS], repeats=2
    )
    yield "eight lags of 1,000,000 × 100", ours, theirs, 5


def case(frames: np.ndarray, n_runs: int) -> tuple[str, float, float, float]:
    runs, double = np.split(frames, n_runs), frames.astype(float)
    gap = np.abs(sm.TICA(10).fit(runs).eigenvalues_[:4] - peer(np.split(double, n_runs), 10)[:4]).max()
    ours, theirs, update = race(
        lambda: sm.TICA(10).fit(runs), lambda: peer(runs, 10), lambda: double.T @ double, repeats=5
    )
    shape = f"{n_runs:,} × {len(runs[0]):,} × {frames.shape[1]} {frames.dtype}"
    return f"{shape} (eigenvalues to {gap:.0e}; {ours / update / 2:.1f}× two updates)", ours, theirs, 3
