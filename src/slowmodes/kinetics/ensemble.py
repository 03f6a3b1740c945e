"""Many versions of one model, from a bootstrap or a posterior, and the intervals that they give."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from slowmodes.arrays import Array
from slowmodes.data.workers import run_here
from slowmodes.errors import InputError
from slowmodes.kinetics.chain import Chain
from slowmodes.kinetics.model import KineticModel
from slowmodes.kinetics.states import States, states_of


def interval(samples: Array, level: float = 0.9) -> Array:
    """The central interval of samples along the first axis, with [low, high] as a new last axis.

    A NaN is a sample that had no such number, which might have been anything. It counts towards both
    ends, and an end that it reaches is NaN: the data does not bound it.
    """
    if not 0 < level < 1:
        raise InputError(f"level must lie between 0 and 1, not {level!r}.")
    ends = []
    for quantile, unknown in (((1 - level) / 2, -np.inf), ((1 + level) / 2, np.inf)):
        ordered = np.sort(np.where(np.isnan(samples), unknown, samples), axis=0)
        # The order statistic that has this much probability below it, on average.
        ends.append(ordered[int(np.clip(round(quantile * (len(ordered) + 1)) - 1, 0, len(ordered) - 1))])
    both = np.stack(ends, axis=-1)
    return np.where(np.isfinite(both), both, np.nan)


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble:
    """A fitted `model` and its `samples`. Methods return one row for each sample; `interval` sums them up.

    samples: None stands for one that had no model.
    diagnostics: for a posterior, how well the chains mixed.
    """

    model: Any
    samples: tuple[Any, ...]
    diagnostics: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        ends = ", ".join(f"{low:.3g} to {high:.3g}" for low, high in self.timescale_intervals()[:4])
        return (
            f"<{type(self).__name__} of {len(self.samples)}: "
            f"90% of timescales in {ends} {self.model.time_unit}>"
        )

    @cached_property
    def timescales(self) -> Array:
        """(samples, processes); NaN where a sample has no such timescale."""
        times = np.full((len(self.samples), len(self.model.timescales)), np.nan)
        for row, sample in zip(times, self.samples, strict=True):
            own = [] if sample is None else sample.timescales[: len(row)]
            row[: len(own)] = own
        return times

    def timescale_intervals(self, level: float = 0.9) -> Array:
        """(processes, 2); NaN for an end that the data does not bound."""
        ends = interval(np.nan_to_num(self.timescales, nan=0.0, posinf=np.inf), level)  # λ ≤ 0 is just quick
        return np.where(ends > 0, ends, np.nan)

    def eigenfunctions(self, x: Any, operator: str = "transfer") -> Array:
        """(samples, points, processes), each in the order and with the signs of the model's own."""
        model = self.model
        reference = model.transform(x)
        frames, weights = model.chart.frames(x), np.ones(len(reference))
        if isinstance(model, KineticModel):  # the points asked for may miss the states that tell them apart
            frames, weights = model.equilibrium_points()
        target = model.project(frames) * weights[:, None]
        values = np.full((len(self.samples), *reference.shape), np.nan)
        for row, sample in zip(values, self.samples, strict=True):
            if sample is None:
                continue
            overlap = target.T @ sample.project(frames)
            ours, theirs = linear_sum_assignment(-np.abs(overlap))
            own = sample.transform(x) if operator == "transfer" else sample.eigenfunctions(x, operator)
            row[:, ours] = own[:, theirs] * np.where(overlap[ours, theirs] < 0, -1, 1)
        return values

    def stationary_density(self, x: Any) -> Array:
        """(samples, points)."""
        return np.array(
            [
                s.stationary_density(x) if s else np.nan * self.model.stationary_density(x)
                for s in self.samples
            ]
        )

    def populations(self, states: States) -> Array:
        """(samples, states), for states of the model."""
        states = states_of(states, self.model)
        return np.array([states.populations_in(chain) for chain in self._chains])

    def mfpt(self, states: States) -> Array:
        """(samples, from, to); NaN where a sample has lost either state."""
        states = states_of(states, self.model)
        return np.array([states.mfpt_in(chain) for chain in self._chains])

    interval = staticmethod(interval)

    @cached_property
    def _chains(self) -> list[Any]:
        nothing = Chain(0 * self.model.chain.flux, self.model.lag_time)
        return run_here(lambda sample: self.model.chain_of(sample) if sample else nothing, self.samples)


class HasPosterior:
    """What a Bayesian estimator adds to the estimator of the most likely model."""

    posterior_: Ensemble

    def _posterior(self, data: Any, model: Any) -> Ensemble:
        raise NotImplementedError

    def _extras(self, data: Any, model: Any) -> dict[str, Any]:
        return {"posterior_": self._posterior(data, model)}

    @property
    def timescale_samples_(self) -> Array:
        """(samples, processes)."""
        return self.posterior_.timescales

    @property
    def timescale_intervals_(self) -> Array:
        """The central 90% of each timescale, (processes, 2)."""
        return self.posterior_.timescale_intervals()
