"""An MSM as a Markov transition model whose memberships are the indicators of bins (Appendix I)."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from scipy import sparse

from slowmodes import limits
from slowmodes.arrays import Array
from slowmodes.data.chart import Chart
from slowmodes.data.mapping import gathered
from slowmodes.data.passes import sum_frames
from slowmodes.data.sampling import nearest
from slowmodes.data.trajectories import Trajectories
from slowmodes.errors import InputError
from slowmodes.kinetics.chain import Chain, reciprocal
from slowmodes.kinetics.counts import cell_sizes
from slowmodes.kinetics.model import KineticModel
from slowmodes.kinetics.observables import check_covered
from slowmodes.msm.density import KernelDensity


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class MSMModel(KineticModel):
    """Every array is indexed by the microstates' own labels. A dropped microstate has population 0.

    centers: the bins' centres in the chart's coordinates; None where the data were labels.
    dropped: the microstates that were seen but lie outside the connected set.
    """

    centers: Array | None = None
    density: KernelDensity | None = None
    dropped: Array = field(default_factory=lambda: np.empty(0, dtype=int))

    @classmethod
    def from_transition_matrix(cls, matrix: Any, **settings: Any) -> Self:
        """The model of a reversible transition matrix. `settings` are `lag`, `clock` and `n_processes`."""
        matrix = np.asarray(matrix, dtype=float)
        n = len(matrix)
        if matrix.shape != (n, n) or matrix.min() < 0 or not np.allclose(matrix.sum(axis=1), 1):
            raise InputError("A transition matrix must be square and non-negative, with rows that sum to 1.")
        flux = np.linalg.lstsq((np.eye(n) - matrix + 1).T, np.ones(n))[0][:, None] * matrix
        if not np.allclose(flux, flux.T, rtol=1e-4, atol=1e-12):
            raise InputError("The transition matrix does not obey detailed balance.")
        return cls(chart=Chart.plain(1), flux=sparse.csr_array(np.maximum(flux + flux.T, 0) / 2), **settings)

    @classmethod
    def on_cells_of(cls, model: KineticModel) -> Self:
        """The chain of any model, as an MSM that takes the labels of its cells for data."""
        return cls(
            chart=Chart.plain(1),
            lag=model.lag,
            clock=model.clock,
            flux=model.chain.flux,
            n_processes=model.n_processes,
        )

    @property
    def transition_matrix(self) -> Array:
        """P, dense. The row and column of a dropped microstate are 0."""
        limits.DENSE_STATES.check(len(self.populations))
        return self.chain.transition_matrix().toarray()

    @property
    def overlap(self) -> Any:
        return sparse.diags_array(self.populations)  # (I6)

    @cached_property
    def eigenvalues(self) -> Array:
        return self.chain.eigenvalues(self.n_processes)

    @property
    def spectrum(self) -> tuple[Array, Array]:
        return self.chain.spectrum(self.n_processes)  # (I7), (I8)

    @property
    def cell_positions(self) -> Array | None:
        return self.centers

    def chain_of(self, other: Self) -> Chain:
        return Chain(other.flux, other.lag_time)

    def equilibrium_points(self) -> tuple[Array, Array]:
        frames = self.chain.active[:, None] if self.density is None else self.density.points
        cells = self.locate(frames)
        return frames, self.populations[cells] / np.bincount(cells)[cells]

    def locate(self, frames: Array) -> Array:
        if self.centers is not None:
            return nearest(self.chart(frames), self.centers)
        labels, n = checked_labels(frames), len(self.populations)
        return labels if labels.max(initial=0) < n else np.where(labels < n, labels, -1)

    def combine(self, coefficients: Array, frames: Array) -> Array:
        table = np.zeros((len(coefficients) + 1, *coefficients.shape[1:]))  # cell −1 is the last row
        table[self.chain.active] = coefficients[self.chain.active]
        return table.take(self.locate(frames), axis=0)

    def weight_factors(self, data: Trajectories) -> tuple[Array, float]:
        return self._shared_among(sum_frames(partial(_sizes, self), data))

    def _weights(self, data: Trajectories) -> Array:
        """The frames are assigned once, not once for each pass."""
        cells = gathered(data, self.locate)
        u, missed = self._shared_among(cell_sizes(cells, len(self.populations)))
        check_covered(missed)
        return np.append(u, 0).take(cells)

    def weighted_sums(
        self, data: Trajectories
    ) -> tuple[Callable[[Array, Array], Array], Callable[[Array], Array]]:
        """A bin's frames share one weight, so the same pass can count them."""
        return partial(_sums_by_bin, self), self._loadings

    def _loadings(self, sums: Array) -> Array:
        """A bin that has no frame is given the mean of the rest."""
        u, missed = self._shared_among(sums[0])
        check_covered(missed)
        return np.where(sums[0], sums[1:] * (u * (1 - missed)), np.outer(sums[1:] @ u, self.populations)).T

    def _shared_among(self, sizes: Array) -> tuple[Array, float]:
        """Each bin's population, over its number of frames; and the population of those with none."""
        if not (total := self.populations @ (sizes > 0)) > 0:
            raise InputError("No frame lies in the model's connected set.")
        return self.populations * (sizes > 0) / (np.maximum(sizes, 1) * total), 1 - total

    def gamma(self, frames: Array) -> Any:
        cells = self.locate(frames)
        connected = (cells >= 0) & (self.populations[cells] > 0)
        rows = (connected.astype(float), np.maximum(cells, 0), np.arange(len(cells) + 1))
        return sparse.csr_array(rows, shape=(len(cells), len(self.populations)))

    def stationary_density(self, x: Any) -> Array:
        """(I9): a kernel density estimate, rescaled within each bin. For labels, it is the population."""
        frames = self.chart.frames(x)
        if self.density is None:
            return self.combine(self.populations, frames)
        return self.density(frames) * self.combine(self._rescaling, frames)

    @cached_property
    def _rescaling(self) -> Array:
        assert self.density is not None
        return self.populations * reciprocal(self.density.masses(self.locate, len(self.populations)))


def checked_labels(frames: Array) -> Array:
    """One column of labels, as integers. −1 marks a frame that has none."""
    if frames.shape[1] != 1:
        raise InputError(
            f"Labels are one integer for each frame, but the data has {frames.shape[1]} columns."
        )
    labels = (
        frames[:, 0] if frames.dtype.kind == "i" and frames.itemsize >= 4 else frames[:, 0].astype(np.intp)
    )
    if labels.min(initial=0) < -1 or (frames.dtype.kind == "f" and (labels != frames[:, 0]).any()):
        wrong = frames[(labels < -1) | (labels != frames[:, 0]), 0][0]
        raise InputError(f"Labels must be whole numbers from 0, or −1 for none, but one is {wrong}.")
    return labels


def _sizes(model: MSMModel, frames: Array) -> Array:
    return cell_sizes(model.locate(frames), len(model.populations))


def _sums_by_bin(model: MSMModel, frames: Array, values: Array) -> Array:
    """The frames in each bin, then the sum there of each column of `values`."""
    cells, n = np.add(model.locate(frames), 1, dtype=np.intp), len(model.populations) + 1
    return np.array([np.bincount(cells, column, n)[1:] for column in (None, *values.T)])
