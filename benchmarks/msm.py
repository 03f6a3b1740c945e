"""Labels to timescales, and a lag scan with error bars, against deeptime."""

import numpy as np
from deeptime.markov import TransitionCountEstimator
from deeptime.markov.msm import BayesianMSM, MaximumLikelihoodMSM

import slowmodes as sm
from benchmarks.common import NO_DATA, PENTAPEPTIDE, Rows, pentapeptide, race

LAG = 5
LAGS = [1, 2, 3, 5, 10, 20, 35, 50]


def peer(runs: list[np.ndarray], sparse: bool) -> np.ndarray:
    counts = (
        TransitionCountEstimator(LAG, "sliding", sparse=sparse).fit(runs).fetch_model().submodel_largest()
    )
    return MaximumLikelihoodMSM(sparse=sparse).fit(counts).fetch_model().timescales(5)


def bayesian_scan(labels: list[np.ndarray], lags: list[int]) -> list:
    counts = (TransitionCountEstimator(lag, "effective").fit(labels).fetch_model() for lag in lags)
    return [BayesianMSM(n_samples=100).fit(each.submodel_largest()).fetch_model() for each in counts]


def run() -> Rows:
    frames = sm.systems.muller_brown.simulate(1_000_000)[0]
    for n_states in (100, 1000, 5000):
        labels = sm.MSM(LAG, n_states).fit(frames).model_.cells(frames)
        for n_runs in (1, 10_000):
            yield case(np.split(labels, n_runs), n_states)
    if not PENTAPEPTIDE.is_dir():
        yield NO_DATA
        return
    paths, top = pentapeptide()
    tics = sm.TICA(5, 4).fit_transform(sm.read(paths, top=top))
    labels = sm.MSM(5, 100).fit(tics).model_.cells(tics)
    ours, theirs = race(
        lambda: sm.implied_timescales(sm.MSM(n_microstates=None), labels, LAGS, n_replicates=100),
        lambda: [each.gather_stats("timescales", k=5) for each in bayesian_scan(labels, LAGS)],
        repeats=1,
    )
    yield "pentapeptide, eight lags with 100 replicates, against BayesianMSM", ours, theirs, 3


def case(runs: list[np.ndarray], n_states: int) -> tuple[str, float, float, float]:
    """Against the quicker of deeptime's sparse and dense forms. The dense one is hopeless at 5,000 states."""
    forms = [lambda sparse=sparse: peer(runs, sparse) for sparse in (True, False)[: 1 + (n_states < 5000)]]
    estimator = sm.MSM(LAG, n_components=5)
    ours, *theirs = race(
        lambda: estimator.fit_labels(runs).timescales_, *forms, repeats=1 + 4 * (n_states < 5000)
    )
    gap = np.abs(estimator.timescales_ / peer(runs, True) - 1).max() if n_states < 1000 else None
    agreement = "" if gap is None else f" (timescales to {gap:.0e})"
    return f"{n_states:,} states, {len(runs):,} run(s){agreement}", ours, min(theirs), 3
