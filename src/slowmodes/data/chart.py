"""The map from the user's columns to the coordinates in which a model works."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from slowmodes.arrays import Array, Frozen
from slowmodes.data.trajectories import Trajectories, as_series, as_trajectories, default_names
from slowmodes.errors import InputError


@dataclass(frozen=True, eq=False)
class Chart(Frozen):
    """Periodic columns are dealt with first. Then z = (x[keep] − shift) · scale, where `keep` is set.

    names: the columns of the data; `named` is False where they were only numbered.
    periodic, low, period: the periodic columns, and the range [low, low + period) of each.
    cuts: where each is cut open, to become a line that starts there. With None, each is embedded:
        with R = period / 2π, x becomes R cos(x / R), and R sin(x / R) is appended.
    """

    names: tuple[str, ...]
    named: bool = False
    periodic: Array = field(default_factory=lambda: np.empty(0, dtype=int))
    low: Array = field(default_factory=lambda: np.empty(0))
    period: Array = field(default_factory=lambda: np.empty(0))
    cuts: Array | None = None
    keep: Array | None = None
    shift: Array | float = 0.0
    scale: Array | float = 1.0

    @classmethod
    def of(cls, data: Trajectories) -> Self:
        columns = np.flatnonzero([name in data.periodic for name in data.names])
        low, high = np.array([data.periodic[data.names[c]] for c in columns]).reshape(-1, 2).T
        return cls(tuple(data.names), data.named, columns, low, high - low)

    @classmethod
    def plain(cls, width: int) -> Self:
        return cls(tuple(default_names(width)))

    @property
    def embed(self) -> bool:
        return self.cuts is None

    @property
    def width(self) -> int:
        return len(self.names) + self.embed * len(self.periodic) if self.keep is None else len(self.keep)

    @property
    def sources(self) -> Array:
        """The column of the data that each coordinate comes from."""
        columns = np.concatenate([np.arange(len(self.names)), self.periodic[: None if self.embed else 0]])
        return columns if self.keep is None else columns[self.keep]

    def __call__(self, frames: Array) -> Array:
        """(frames, columns) to (frames, width). With nothing to do, the input itself is returned."""
        if len(self.periodic):
            frames = frames.astype(float)
            angles = frames[:, self.periodic]
            if self.cuts is None:
                radius = self.period / (2 * np.pi)
                frames[:, self.periodic] = radius * np.cos(angles / radius)
                frames = np.hstack([frames, radius * np.sin(angles / radius)])
            else:
                frames[:, self.periodic] = self.cuts + (angles - self.cuts) % self.period
        if self.keep is None:
            return frames
        everything = len(self.keep) == frames.shape[1]  # `keep` is sorted
        points = np.subtract(frames if everything else frames[:, self.keep], self.shift, dtype=float)
        points *= self.scale
        return points

    def inverse(self, points: Array) -> Array:
        """The `sources` of some coordinates, in the data's units, for a chart that does not embed."""
        frames = points / self.scale + self.shift
        for name, (low, high) in self.ranges().items():
            column = self.sources == self.names.index(name)
            frames[:, column] = low + (frames[:, column] - low) % (high - low)
        return frames

    def ranges(self) -> dict[str, tuple[float, float]]:
        """The declared range of each periodic column among `sources`."""
        each = zip(self.periodic, self.low, self.period, strict=True)
        return {self.names[c]: (low, low + period) for c, low, period in each if c in self.sources}

    def frames(self, x: Any) -> Array:
        """Points given to a model, as (frames, columns). A 1-D array is one column, or else one frame."""
        x = np.asarray(x, dtype=float)
        if x.ndim < 2:
            x = x.reshape(-1, 1) if len(self.names) == 1 else x.reshape(1, -1)
        if x.ndim != 2 or x.shape[1] != len(self.names):
            raise InputError(
                f"The model takes {len(self.names)} column(s), but the points have shape {x.shape}."
            )
        return x

    def matching(self, given: Any) -> Trajectories:
        """New data with the columns that the model was fitted to, matched by name where both have names."""
        data = as_series(given) if len(self.names) == 1 else as_trajectories(given, periodic=False)
        if self.named and data.named and tuple(data.names) != self.names:
            return data.select(self.names)
        if data.n_columns != len(self.names):
            raise InputError(
                f"The model was fitted to {len(self.names)} column(s); the data has {data.n_columns}."
            )
        return data
