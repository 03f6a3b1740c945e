"""The GMTM against the published algorithm, hmmlearn's HMM, and an MSM with as many states."""

import numpy as np
from deeptime.clustering import KMeans
from deeptime.markov.msm import MaximumLikelihoodMSM
from hmmlearn.hmm import GaussianHMM

import slowmodes as sm
from benchmarks.common import Rows, race, timed


def run() -> Rows:
    for system, lag in ((sm.systems.four_wells, 2), (sm.systems.muller_brown, 5)):
        errors = np.mean([accuracy(system.simulate(200_000, seed=seed), lag) for seed in range(3)], axis=0)
        yield (
            f"{system.name}, error in the slowest timescale: {errors[0]:.1%} with 16 Gaussians, "
            f"{errors[1]:.1%} "
            f"with 16 states; ratio {errors[0] / errors[1]:.2f} (at most 0.25)"
        )

    runs = sm.systems.muller_brown.simulate(100_000)
    hmm = GaussianHMM(16, "full", n_iter=100, tol=-np.inf, random_state=0)
    [ours] = race(lambda: sm.GMTM(5, 16).fit(runs))
    yield "100,000 × 2, 16 Gaussians, against hmmlearn", ours, timed(lambda: hmm.fit(runs[0]))[1], 10

    long, costs = sm.systems.muller_brown.simulate(3_000_000)[0], []
    for n in (30_000, 300_000, 3_000_000):
        costs.append(f"{1e6 * timed(lambda n=n: sm.GMTM(5, 16).fit(long[:n]))[1] / n:.1f} at {n:,}")
    yield f"µs for each frame of a fit: {', '.join(costs)}"

    runs = sm.systems.four_wells.simulate(10_000)
    default = sm.GMTM(5, 8, n_starts=1)  # one start, which the same seed gives to both
    [ours] = race(lambda: default.fit(runs), repeats=5)
    published, theirs = timed(lambda: sm.GMTM(5, 8, method="em").fit(runs))
    gain = default.model_.convergence.log_likelihood - published.model_.convergence.log_likelihood
    yield f"10,000 frames, 8 Gaussians, against Algorithm 3 ({gain:+.5f} nats a pair)", ours, theirs, 500


def accuracy(runs: sm.Trajectories, lag: int) -> np.ndarray:
    """Relative errors against an MSM of 400 states."""
    fine, coarse = (slowest(runs[0], n, lag) * runs.dt for n in (400, 16))
    return np.abs(np.array([sm.GMTM(lag, 16).fit(runs).timescales_[0], coarse]) / fine - 1)


def slowest(frames: np.ndarray, n_states: int, lag: int) -> float:
    labels = KMeans(n_states, max_iter=50, fixed_seed=1).fit(frames[::5]).fetch_model().transform(frames)
    return MaximumLikelihoodMSM(lagtime=lag).fit(labels).fetch_model().timescales(1)[0]
