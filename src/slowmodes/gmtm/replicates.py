"""Bootstrap replicates of a GMTM, from statistics that are kept for each unit. No frame is read again.

The flux takes one EM step from the fitted one, and the populations move as those of the memberships' own
counts do. That step is blind to the relaxation that overlapping Gaussians carry, so each rate 1 − λ moves
as that of the matching linear combination of the memberships. Full refits wander along the likelihood's
flat directions, which adds noise that the data does not have.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from slowmodes.arrays import Array, Stack, symmetric
from slowmodes.data.folds import Group
from slowmodes.data.trajectories import Trajectories
from slowmodes.gmtm.model import GMTMModel
from slowmodes.gmtm.statistics import pair_pass, statistics
from slowmodes.kinetics.chain import reciprocal
from slowmodes.kinetics.counts import largest_connected
from slowmodes.kinetics.reversible import reversible_flux
from slowmodes.tica.koopman import DirectedMoments, directed_moments
from slowmodes.tica.solver import slow_components

_LOST = 0.01  # the share of its population below which a Gaussian is gone


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Replicate(GMTMModel):
    resampled: Array

    @property
    def eigenvalues(self) -> Array:
        return self.resampled


class Replicates:
    """Called with how many times each unit counts, it gives that replicate's model."""

    def __init__(self, model: GMTMModel, data: Trajectories, units: Sequence[Group]) -> None:
        self.model, at = model, model.parameters
        blocks = pair_pass(data, model.lag, model.chart, model.n_gaussians, list(units), keep=False)
        sums = blocks.sums(partial(statistics, at.coefficients(), at.coupling))
        self.latent = np.array([symmetric(at.coupling * each.products) for each in sums])  # n of (H5)
        self.moments = Stack(directed_moments(data, model.lag, model.gamma, 0 * at.populations, units))
        whole = self.moments(np.ones(len(units)))
        self.rates, self.populations = self._rates(whole), _populations(whole.xy)

    def __call__(self, times: Array) -> GMTMModel:
        """Everything is taken relative to the data as it is, which so gives back exactly the fitted model."""
        model, times = self.model, times[: len(self.latent)]
        moments = self.moments(times)
        wanted = model.populations * _populations(moments.xy) * reciprocal(self.populations)
        kept = np.flatnonzero(wanted > _LOST * model.populations)
        gain = (np.tensordot(times, self.latent, 1) + 1e-12) / (self.latent.sum(axis=0) + 1e-12)
        flux, wanted = (model.flux * gain)[np.ix_(kept, kept)], wanted[kept] / wanted[kept].sum()
        for _ in range(50):
            scale = np.sqrt(wanted / flux.sum(axis=1))
            flux = flux * scale * scale[:, None]
        rates = self._rates(moments)
        return Replicate(
            chart=model.chart,
            lag=model.lag,
            clock=model.clock,
            flux=flux,
            gaussians=model.parameters.part(kept).gaussians,
            n_processes=model.n_processes,
            resampled=np.sort(np.maximum(1 - (1 - model.eigenvalues) * rates / self.rates, -1))[::-1],
        )

    def _rates(self, moments: DirectedMoments) -> Array:
        n = len(self.model.eigenvalues)
        values = slow_components(moments.symmetrised().noisier(0.1), n)[0] if n else np.empty(0)
        return np.maximum(1 - np.pad(values, (0, n - len(values))), 1e-12)


def _populations(counts: Array) -> Array:
    """By reversible maximum likelihood; 0 where not even a tenth of a pair enters and leaves."""
    kept = largest_connected(sparse.csr_array(counts * (counts > 0.1 * min(1.0, counts.max()))))
    return reversible_flux(sparse.csr_array(counts), kept).sum(axis=1)
