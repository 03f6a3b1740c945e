"""The numbers of an analysis with their intervals, and NaN in place of any that the data cannot support."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from slowmodes.analysis.assigned import Assigned
from slowmodes.arrays import Array, Frozen
from slowmodes.kinetics.ensemble import interval
from slowmodes.kinetics.states import States
from slowmodes.validation.bootstrap import Bootstrap
from slowmodes.validation.events import passages, round_trips

_LEAST_EVENTS = 2  # one event shows that something can happen, not how often


@dataclass(frozen=True, eq=False)
class Estimates(Frozen):
    """Intervals are the central 90% of a bootstrap, with [low, high] as their last axis.

    round_trips: for each timescale, how often the data went there and back.
    passages: [from, to], how often it went from one state to another.
    exit_times, entry_times: the mean first passage time from each state to the rest, and back.
    lost: for each state, the share of the replicates in which it is not both reached and left.
    """

    timescales: Array
    intervals: Array
    round_trips: Array
    populations: Array
    population_intervals: Array
    mfpt: Array
    mfpt_intervals: Array
    passages: Array
    lost: Array
    exit_times: Array
    entry_times: Array

    @classmethod
    def of(
        cls, states: States, frames: Assigned, n: int, replicates: Bootstrap | None, rising: Array
    ) -> Self:
        """Of the `n` slowest processes. What rests on one that is `rising` has no upper bound."""
        model, k = states.model, len(states)
        times, trips = model.timescales[:n].copy(), round_trips(*frames.quickest)[:n]
        seen = passages(frames.on_cells(states), frames.cells)
        ends, shares, waits = (np.full((*shape, 2), np.nan) for shape in ((n,), (k,), (k, k)))
        lost = np.zeros(k)
        if replicates is not None:
            ends, lost = replicates.timescale_intervals()[:n], replicates.lost(states)
            shares, waits = interval(replicates.populations(states)), interval(replicates.mfpt(states))

        # Many short runs can bound a process that none of them completes, and then the replicates agree.
        unseen = (trips < _LEAST_EVENTS) & ~(ends[:, 1] < 3 * ends[:, 0])
        times[unseen | np.isinf(times)] = np.nan
        ends[unseen | np.pad(rising, (0, n))[:n], 1] = np.nan

        single = np.minimum(seen.max(axis=0), seen.max(axis=1)) < _LEAST_EVENTS
        unknown = ((seen == 0) | single | single[:, None]) & ~np.eye(k, dtype=bool)
        if k > 1 and single.any():  # the balance between the states is then anyone's guess
            shares[:] = np.nan
        waits[unknown | rising[: k - 1].any(), 1] = np.nan
        waits[np.diag_indices(k)] = 0
        return cls(
            times,
            ends,
            trips,
            states.populations,
            shares,
            np.where(unknown, np.nan, states.mfpt),
            waits,
            seen,
            lost,
            *np.where(single, np.nan, [states.exit_times, states.entry_times]),
        )
