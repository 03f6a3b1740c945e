"""Effective samples of the slowest timescale: Hamiltonian Monte Carlo against Algorithm 1."""

import slowmodes as sm
from benchmarks.common import Rows, timed


def run() -> Rows:
    runs = sm.systems.four_wells.simulate(10_000, dt=0.05)
    sm.BayesianGMTM(1, 2, n_samples=16).fit(runs)  # loads the compiled code
    published = {"sampler": "gibbs", "prior": "paper", "n_samples": 10_000, "n_chains": 1}  # M′ = M = 10⁴
    costs, sizes = [], []
    for settings in ({}, published):
        fitted, seconds = timed(lambda settings=settings: sm.BayesianGMTM(1, 8, **settings).fit(runs))
        sizes.append(fitted.posterior_.diagnostics["ess"][0])
        costs.append(seconds / sizes[-1])
    yield (
        f"one effective sample, 10,000 frames, 8 Gaussians ({sizes[0]:.0f} and {sizes[1]:.0f} in all)",
        *costs,
        300,
    )
