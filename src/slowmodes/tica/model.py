"""Frozen models of slow coordinates: what all share, and those of linear and kernel tICA."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from html import escape
from typing import Any

import numpy as np

from slowmodes.arrays import Array, Frozen, as_double, subtract_row, timescales
from slowmodes.data.chart import Chart
from slowmodes.data.trajectories import Trajectories
from slowmodes.data.units import Clock
from slowmodes.tica.kernels import Kernel


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class SlowModel(Frozen, ABC):
    """Slow processes at one lag, which is in frames. Times are in `time_unit`."""

    chart: Chart
    lag: int = 1
    clock: Clock = field(default_factory=Clock)

    @property
    @abstractmethod
    def eigenvalues(self) -> Array:
        """Largest first, without the stationary process."""

    @abstractmethod
    def project(self, frames: Array) -> Array:
        """`transform`, for a (frames, columns) array that has been checked."""

    @property
    def width(self) -> int:
        """The numbers that `project` holds for each frame, which sizes its blocks."""
        return self.chart.width

    @property
    def lag_time(self) -> float:
        return self.lag * self.clock.dt

    @property
    def time_unit(self) -> str:
        return self.clock.unit

    @property
    def timescales(self) -> Array:
        return timescales(self.eigenvalues, self.lag_time)

    def lag_in(self, data: Trajectories) -> int:
        """The lag in frames of other data, which may have been saved at another interval."""
        known = data.dt is not None and self.time_unit != "frames"
        return data.lag_frames(f"{self.lag_time!r} {self.time_unit}" if known else self.lag)

    def transform(self, x: Any) -> Array:
        """The slow coordinates of some points, (points, processes), at unit variance."""
        return self.project(self.chart.frames(x))

    def __repr__(self) -> str:
        times = ", ".join(f"{time:.4g}" for time in self.timescales[:5])
        return f"<{self._title()}: timescales {times} {self.time_unit}>"

    def _repr_html_(self) -> str:
        each = enumerate(zip(self.eigenvalues[:10], self.timescales, strict=False), 1)
        rows = "".join(
            f"<tr><td>{k}</td><td>{value:.5f}</td><td>{time:.4g}</td></tr>" for k, (value, time) in each
        )
        headers = f"<th>process</th><th>eigenvalue</th><th>timescale ({escape(self.time_unit)})</th>"
        return f"<table><caption>{escape(self._title())}</caption><tr>{headers}</tr>{rows}</table>"

    def _title(self) -> str:
        return f"{type(self).__name__} at lag {self.clock.describe(self.lag)}"


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class TICAModel(SlowModel):
    """Slow coordinates (chart(x) − mean) · components.

    autocorrelations: the eigenvalues λ.
    covariance, decay, n_pairs: Σ, Σ − C and M, from which `partial_fit` goes on.
    """

    mean: Array
    components: Array
    autocorrelations: Array
    covariance: Array | None = None
    decay: Array | None = None
    n_pairs: float = 0.0

    @property
    def eigenvalues(self) -> Array:
        return self.autocorrelations

    def project(self, frames: Array) -> Array:
        # Subtracting the mean last loses no more digits than storing the frames did, and saves a sweep.
        values = as_double(self.chart(frames)) @ self.components
        return subtract_row(values, self.mean @ self.components, out=values)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class KernelTICAModel(SlowModel):
    """Slow coordinates kernel(chart(x), landmarks) · coefficients − offset.

    regularised: the eigenvalues of K R K β = λ (KK + ηI) β.
    autocorrelations: each coordinate's own, which η does not lower. Timescales come from these.
    stopped_by: what ended the search for landmarks: "tolerance", "max_rank", "landmarks" or "dense".
    left_out: the share of the kernel's trace that the landmarks do not reproduce.
    scores: the held-out score of each (sigma, eta) tried, as columns of a table.
    """

    kernel: Kernel
    landmarks: Array
    coefficients: Array
    offset: Array
    regularised: Array
    autocorrelations: Array
    eta: float = 0.0
    stopped_by: str = "landmarks"
    left_out: float = 0.0
    scores: dict[str, Array] = field(default_factory=dict)

    @property
    def eigenvalues(self) -> Array:
        return self.regularised

    @property
    def timescales(self) -> Array:
        return timescales(self.autocorrelations, self.lag_time)

    @property
    def sigma(self) -> float:
        return self.kernel.sigma

    @property
    def rank(self) -> int:
        return len(self.landmarks)

    @property
    def width(self) -> int:
        return self.rank

    def project(self, frames: Array) -> Array:
        values = self.kernel.against(self.landmarks)
        points = self.chart(frames)
        step = max(64, 2**18 // self.rank)
        parts = [
            values(points[i : i + step]) @ self.coefficients for i in range(0, max(len(points), 1), step)
        ]
        return np.concatenate(parts) - self.offset
