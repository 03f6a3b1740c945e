"""Small data with known answers, and the four estimators at settings that suit it."""

import numpy as np
from scipy.signal import lfilter

import slowmodes as sm

ESTIMATORS = {
    "tica": lambda lag=1, **more: sm.TICA(lag, **more),
    "kernel": lambda lag=1, **more: sm.KernelTICA(lag, max_rank=60, **more),
    "gmtm": lambda lag=1, **more: sm.GMTM(lag, 4, n_starts=1, **more),
    "msm": lambda lag=1, **more: sm.MSM(lag, 20, **more),
}
FLIP = 0.02
TIMESCALE = -1 / np.log(1 - 2 * FLIP)  # 24.5 frames


def autoregressive(n, memories, seed=0):
    """Independent columns of unit variance, whose autocorrelations at lag 1 are `memories`."""
    rng = np.random.default_rng(seed)
    return np.column_stack([lfilter([np.sqrt(1 - a * a)], [1, -a], rng.normal(size=n)) for a in memories])


def two_wells(n=8000, seed=0):
    """Column 0 hops between −1 and 1 and relaxes in TIMESCALE frames. Column 1 is noise."""
    rng = np.random.default_rng(seed)
    frames = rng.normal(0, 0.15, (n, 2))
    frames[:, 0] += 2 * (np.cumsum(rng.random(n) < FLIP) % 2) - 1
    return frames


def chain(matrix, n, seed=0):
    """A run of labels from a transition matrix."""
    cumulative, labels = np.cumsum(matrix, axis=1), [0]
    for draw in np.random.default_rng(seed).random(n - 1):
        labels.append(min(int(cumulative[labels[-1]].searchsorted(draw)), len(matrix) - 1))
    return np.array(labels)


THREE = np.array([[0.99, 0.01, 0], [0.02, 0.96, 0.02], [0, 0.03, 0.97]])
THREE_POPULATIONS = np.array([6, 3, 2]) / 11


def three_wells(n=20_000, seed=0):
    labels = chain(THREE, n, seed)
    centres = np.array([[0.0, 0], [2, 0], [2, 2]])
    return centres[labels] + np.random.default_rng(seed + 1).normal(0, 0.2, (n, 2)), labels


def off_equilibrium(n_runs=6000, seed=0):
    """Short runs in the four wells, of which 85% start in the leftmost."""
    start = np.random.default_rng(seed).choice([-0.75, -0.25, 0.25, 0.75], n_runs, p=[0.85, 0.05, 0.05, 0.05])
    return sm.systems.four_wells.simulate(30, n_runs, dt=0.02, start=start, seed=seed)


def known_gmtm():
    return sm.GMTMModel.from_parameters(
        [[1.04, 0.04, 0.002], [0.04, 0.95, 0.05], [0.002, 0.05, 1]],
        [[-2, 0], [0.3, 1], [2.5, -0.5]],
        [[[0.3, 0.1], [0.1, 0.25]], [[0.2, 0], [0, 0.3]], [[0.35, -0.1], [-0.1, 0.2]]],
    )


def codes(thing):
    return {note.code for note in (thing.notes_ if hasattr(thing, "notes_") else thing.notes)}
