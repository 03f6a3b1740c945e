"""The posterior of a reversible MSM."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from slowmodes import limits
from slowmodes.arrays import Array, Seed, symmetric
from slowmodes.data.trajectories import Trajectories
from slowmodes.data.units import Lag
from slowmodes.errors import InputError, whole_number
from slowmodes.kinetics.counts import count_transitions
from slowmodes.kinetics.ensemble import Ensemble, HasPosterior
from slowmodes.msm.estimator import MSM
from slowmodes.msm.model import MSMModel

_LEAST_COUNTS = 10


class BayesianMSM(HasPosterior, MSM):
    """An `MSM`, and in `posterior_` samples of it, from deeptime's sampler. Each pair counts 1 / τ.

    A posterior knows nothing of a poor discretisation or an unseen state, and with few counts in each
    microstate its timescales lean high. Prefer `slowmodes.bootstrap` for figures that will be published.
    """

    def __init__(
        self,
        lag: Lag = 1,
        n_microstates: int | None = 100,
        *,
        n_samples: int = 100,
        n_components: int | None = None,
        scale: bool = True,
        kinetic_map: bool = False,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(
            lag,
            n_microstates,
            n_components=n_components,
            scale=scale,
            kinetic_map=kinetic_map,
            random_state=random_state,
        )
        self.n_samples = n_samples

    def _posterior(self, data: Trajectories, model: MSMModel) -> Ensemble:
        if data.weights:
            raise InputError("A Bayesian MSM takes no weights: its posterior rests on counts of events.")
        cells, n = model.chain.active, len(model.populations)
        limits.DENSE_STATES.check(len(cells))
        counts = count_transitions(model.cell_labels(data), model.lag, n)[0][cells][:, cells].toarray()
        # Sliding pairs see each event τ times. But a row with next to no counts would be drawn as a trap.
        counts *= np.clip(_LEAST_COUNTS / counts.sum(axis=1, keepdims=True), 1 / model.lag, 1)
        start = model.chain.transition_matrix()[cells][:, cells].toarray()
        seed = int(np.random.default_rng(self.random_state).integers(2**31))
        i, j, _ = model.chain.entries
        pairs, samples = np.searchsorted(cells, i) * len(cells) + np.searchsorted(cells, j), []
        for flux in _sample_fluxes(counts, start, whole_number("n_samples", self.n_samples), seed):
            stored = symmetric(flux).take(pairs), model.flux.indices, model.flux.indptr
            samples.append(replace(model, flux=sparse.csr_array(stored, shape=(n, n))))
        return Ensemble(model, tuple(samples))


def _sample_fluxes(counts: Array, start: Array, n_samples: int, seed: int) -> Iterator[Array]:
    """Reversible fluxes from the posterior of Trendelkamp-Schroer et al., J. Chem. Phys. 143, 174101."""
    # The only one of deeptime's ways to this sampler that takes a seed.
    from deeptime.markov.tools.estimation.dense.tmat_sampling.tmatrix_sampler import TransitionMatrixSampler

    sweeps = math.isqrt(len(counts)) + 1
    sampler = TransitionMatrixSampler(counts, reversible=True, P0=start, n_steps=sweeps, seed=seed)
    for _ in range(n_samples):
        matrix, populations = sampler.sample(return_statdist=True)
        yield populations[:, None] * matrix
