"""Everything that is taken from deeptime: PCCA+, the decomposition of a flux,
and the posterior of a matrix."""

import math
import warnings
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from slowmodes.arrays import Array


def pcca_memberships(flux: Array, n: int) -> Array:
    """PCCA+ (Röblitz & Weber) of a connected chain: (cells, n), with rows that sum to 1."""
    from deeptime.markov import pcca

    populations = flux.sum(axis=1)
    # deeptime ranks eigenvalues by size. (I + P) / 2 has the same eigenvectors, and none that is negative.
    lazy = (np.eye(len(flux)) + flux / populations[:, None]) / 2
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of sets that come out empty, which the caller checks itself
        return np.asarray(pcca(lazy, n, stationary_distribution=populations).memberships)


def strongest_paths(net_flux: Array, source: int, target: int, share: float) -> list[tuple[Array, float]]:
    """Paths and their fluxes, strongest first, until they carry `share` of the total."""
    from deeptime.markov.tools.flux.api import pathways  # the package rebinds this name to a module

    return list(zip(*pathways(net_flux, [source], [target], fraction=share), strict=True))


def effective_counts(labels: Sequence[Array], lag: int) -> sparse.csr_array:
    """Sliding counts, reduced by their statistical inefficiency (Noé, 2015)."""
    from deeptime.markov.tools.estimation import effective_count_matrix

    return sparse.csr_array(effective_count_matrix([run.astype(np.int32) for run in labels], lag, n_jobs=1))


def sample_fluxes(counts: Array, start: Array, n_samples: int, seed: int) -> Iterator[Array]:
    """Reversible fluxes from the posterior of Trendelkamp-Schroer et al., J. Chem. Phys. 143, 174101."""
    # The only one of deeptime's ways to this sampler that takes a seed.
    from deeptime.markov.tools.estimation.dense.tmat_sampling.tmatrix_sampler import TransitionMatrixSampler

    sweeps = math.isqrt(len(counts)) + 1
    sampler = TransitionMatrixSampler(counts, reversible=True, P0=start, n_steps=sweeps, seed=seed)
    for _ in range(n_samples):
        matrix, populations = sampler.sample(return_statdist=True)
        yield populations[:, None] * matrix
