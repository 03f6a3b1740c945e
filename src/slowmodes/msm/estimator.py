"""Estimating a reversible Markov state model."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from slowmodes import limits, settings
from slowmodes.arrays import Array, Seed
from slowmodes.data.blocks import Block
from slowmodes.data.chart import Chart
from slowmodes.data.folds import Group
from slowmodes.data.passes import Pass
from slowmodes.data.sampling import nearest, sample_frames
from slowmodes.data.trajectories import Trajectories, as_series, as_trajectories
from slowmodes.data.units import Lag
from slowmodes.data.workers import single_threaded_blas
from slowmodes.errors import InputError, Note, whole_number
from slowmodes.kinetics.cells import kmeans
from slowmodes.kinetics.counts import UnitCounts, count_in, dropped_note, largest_connected
from slowmodes.kinetics.graph import entries
from slowmodes.kinetics.reversible import reversible_flux
from slowmodes.msm.density import KernelDensity
from slowmodes.msm.model import MSMModel, checked_labels
from slowmodes.tica.base import Estimator, with_pairs
from slowmodes.tica.diagnostics import doubts
from slowmodes.tica.scaling import scaled_chart


class MSM(Estimator[MSMModel]):
    """Sliding counts between k-means bins, and reversible maximum likelihood on their largest connected set.

    Args:
        lag: frames, or a time such as "0.5 ns".
        n_microstates: the number of bins, or a quarter of the frames if that is fewer.
            None means that the data are labels already.
        n_components: how many slow processes to report; None is up to 10.
        scale: cluster with each column standardised and weighted by its autocorrelation, which for tICs is
            the kinetic map. False clusters the columns as they are.
        kinetic_map: multiply each slow coordinate by its eigenvalue.
    """

    def __init__(
        self,
        lag: Lag = 1,
        n_microstates: int | None = 100,
        *,
        n_components: int | None = None,
        scale: bool = True,
        kinetic_map: bool = False,
        random_state: Seed = 0,
    ) -> None:
        self.lag = lag
        self.n_microstates = n_microstates
        self.n_components = n_components
        self.scale = scale
        self.kinetic_map = kinetic_map
        self.random_state = random_state

    def fit_labels(self, labels: Any, *, client: Any = None) -> Self:
        """Fit to runs of integer labels, where −1 marks a frame with none. Sets `n_microstates` to None."""
        self.n_microstates = None
        return self.fit(labels, client=client)

    def resampler(self, data: Trajectories, units: Sequence[Group]) -> Callable[[Array], MSMModel]:
        model = self._fitted()
        counts = UnitCounts(model.cell_labels(data), model.lag, len(model.populations), units)
        return lambda times: _estimate(model, counts(times))

    def _prepare(self, X: Any) -> Trajectories:
        return as_series(X) if self.n_microstates is None else as_trajectories(X)

    def _models(self, data: Trajectories, lags: Sequence[int]) -> list[MSMModel]:
        if self.n_microstates is None:
            blocks, n = _label_pass(data, lags)
            bins = self._blank(data, Chart.plain(1), n)
        else:
            bins, cells = self.discretise(data, min(lags))
            blocks, n = Pass(cells, lags), len(bins.populations)
        with single_threaded_blas():  # its threads only get in the way of the small matrices
            models = [_estimate(replace(bins, lag=lag), count_in(blocks, lag, n)[0]) for lag in lags]
            _ = [model.eigenvalues for model in models]
        return models

    def discretise(self, data: Trajectories, lag: int) -> tuple[MSMModel, Trajectories]:
        """A model with bins but no flux yet, and the bin of each frame."""
        n = whole_number("n_microstates", self.n_microstates, least=2)
        limits.MICROSTATES.check(n)
        limits.FEATURES.check(data.n_columns)
        rng = np.random.default_rng(self.random_state)
        usable = with_pairs(data, lag)
        chart = scaled_chart(usable, lag) if self.scale else Chart.of(data)
        frames = sample_frames(usable, max(20_000, 20 * n), chart)
        points = np.asarray(chart(frames), dtype=float)
        centers = kmeans(points, min(n, max(2, len(points) // 4)), rng)
        if len(centers) == 1:
            raise InputError("Every column is constant, so there is no process to find.")
        density = KernelDensity.of(frames, nearest(points, centers), chart, rng)
        bins = replace(self._blank(data, chart, len(centers)), centers=centers, density=density)
        return bins, bins.cell_labels(data)

    def _blank(self, data: Trajectories, chart: Chart, n: int) -> MSMModel:
        flux = sparse.csr_array((n, n))
        return MSMModel(chart=chart, clock=data.clock, flux=flux, n_processes=self.n_components or 10)

    def _notes(self, data: Trajectories, model: MSMModel) -> list[Note]:
        listed = ", ".join(map(str, model.dropped[:8])) + (", ..." if len(model.dropped) > 8 else "")
        notes = dropped_note(model.dropped_share, f"{len(model.dropped)} microstate(s) ({listed})")
        return notes + doubts(
            data, model, max(len(model.chain.active) + len(model.dropped), model.width), gaps=False
        )


def _estimate(bins: MSMModel, counts: sparse.csr_array) -> MSMModel:
    cells = largest_connected(counts)
    (i, j, values), n = entries(counts), counts.shape[0]
    seen = np.bincount(i, values, n) + np.bincount(j, values, n)
    outside = seen.copy()
    outside[cells] = 0
    return replace(
        bins,
        flux=reversible_flux(counts, cells),
        dropped=np.flatnonzero(outside),
        dropped_share=float(outside.sum() / seen.sum()),
    )


def _label_pass(data: Trajectories, lags: Sequence[int]) -> tuple[Pass, int]:
    """A pass over checked labels, and the number of states."""
    # Checking a few million takes less time than waking other threads does.
    with settings.options(threads=1) if data.n_frames < 5e6 else nullcontext():
        blocks = Pass(data, lags).then(lambda block: block, 1)
        n = max(blocks.sum(_largest_label)) + 1
    limits.MICROSTATES.check(n)
    if n == 0:
        raise InputError("No frame has a label.")
    return blocks, n


def _largest_label(block: Block) -> list[int]:
    return [int(checked_labels(block.frames).max())]
