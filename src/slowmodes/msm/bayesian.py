"""The posterior of a reversible MSM."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from slowmodes import limits
from slowmodes.arrays import Seed, symmetric
from slowmodes.data.trajectories import Trajectories
from slowmodes.data.units import Lag
from slowmodes.errors import InputError, whole_number
from slowmodes.kinetics.deeptime_tools import effective_counts, sample_fluxes
from slowmodes.kinetics.ensemble import Ensemble, HasPosterior
from slowmodes.msm.estimator import MSM
from slowmodes.msm.model import MSMModel


class BayesianMSM(HasPosterior, MSM):
    """An `MSM`, and in `posterior_` samples of it, from deeptime's sampler on effective counts.

    A posterior knows nothing of a poor discretisation or an unseen state, and with few slow events its
    intervals are too narrow. Prefer `slowmodes.bootstrap` for figures that will be published.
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
        # Frames outside the connected set share one extra label, which is then cut off.
        place = np.full(n + 1, len(cells))
        place[cells] = np.arange(len(cells))
        runs = [place[run[:, 0]] for run in model.cell_labels(data)]
        counts = effective_counts(runs, model.lag)[: len(cells), : len(cells)].toarray()
        start = model.chain.transition_matrix()[cells][:, cells].toarray()
        seed = int(np.random.default_rng(self.random_state).integers(2**31))
        spread = sparse.eye_array(n, format="csr")[cells]
        fluxes = sample_fluxes(counts, start, whole_number("n_samples", self.n_samples), seed)
        samples = [
            replace(model, flux=sparse.csr_array(spread.T @ sparse.csr_array(symmetric(f)) @ spread))
            for f in fluxes
        ]
        return Ensemble(model, tuple(samples))
