"""How often nominal 90% intervals cover the exact slowest timescale, over independent simulations."""

import warnings
from itertools import product

import numpy as np
from deeptime.markov import TransitionCountEstimator
from deeptime.markov.msm import BayesianMSM
from joblib import Parallel, delayed

import slowmodes as sm
from benchmarks.common import Rows

SIMULATIONS = 100
# The double well, tilted until its upper well holds 5%.
TILTED = sm.systems.System("double well with a 5% state", (4, 1.58, -8, 0, 4), (), ((-2.2, 2.2),), 0.001, 0.1)
# Frames are far enough apart for eight Gaussians to describe one step, so that only sampling error is tested.
SYSTEMS = [(sm.systems.four_wells, 0.04, 4000), (TILTED, 0.1, 20_000)]
METHODS = ["GMTM posterior", "GMTM bootstrap", "MSM bootstrap", "MSM posterior", "deeptime's BayesianMSM"]


def run() -> Rows:
    yield f"system | runs | lag | {' | '.join(METHODS)}   (target 82 to 97%)"
    for (system, dt, n_frames), n_runs, lag in product(SYSTEMS, (1, 50), (1, 10)):
        exact = system.exact(1).timescales[0]
        jobs = (delayed(intervals)(system, dt, n_frames, n_runs, lag, seed) for seed in range(SIMULATIONS))
        low, high = np.moveaxis(Parallel(-1)(jobs), -1, 0)
        covered = (~(low > exact) & ~(high < exact)).mean(axis=0)
        yield f"{system.name} | {n_runs} | {lag} | {' | '.join(f'{share:.0%}' for share in covered)}"


def intervals(system: sm.systems.System, dt: float, n_frames: int, n_runs: int, lag: int, seed: int) -> list:
    with warnings.catch_warnings(action="ignore"), sm.options(threads=1):
        data = system.simulate(n_frames // n_runs, n_runs, dt=dt, seed=seed)
        gmtm = sm.BayesianGMTM(
            lag, 8, n_samples=100, n_chains=1, n_warmup=25, tol=1e-5, random_state=seed
        ).fit(data)
        msm = sm.BayesianMSM(lag, 30, random_state=seed).fit(data)
        counts = (
            TransitionCountEstimator(lag, "effective").fit(msm.model_.cells(data), n_jobs=1).fetch_model()
        )
        samples = BayesianMSM(n_samples=100).fit(counts.submodel_largest()).fetch_model().samples
        return [
            gmtm.timescale_intervals_[0],
            *(sm.bootstrap(each, data, 100, seed=seed).timescale_intervals()[0] for each in (gmtm, msm)),
            msm.timescale_intervals_[0],
            np.quantile([sample.timescales(1)[0] * dt for sample in samples], [0.05, 0.95]),
        ]
