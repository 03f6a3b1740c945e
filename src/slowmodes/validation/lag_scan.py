"""Implied timescales over many lags. Those of a Markovian model do not depend on its lag."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from slowmodes.arrays import Array, Seed
from slowmodes.data.units import Lag
from slowmodes.errors import SlowmodesWarning
from slowmodes.tica.base import Estimator
from slowmodes.validation.bootstrap import TooLittleData, bootstrap


@dataclass(frozen=True, eq=False)
class LagScan:
    """
    lags: in frames; `lag_times` and the rest are in `time_unit`.
    timescales: (lags, processes); NaN where there is none.
    intervals: (lags, processes, 2), the central 90% of the bootstrap; NaN where none was made.
    estimators: the fitted estimator of each lag.
    """

    lags: Array
    lag_times: Array
    time_unit: str
    timescales: Array
    intervals: Array
    estimators: tuple[Estimator[Any], ...] = ()

    @classmethod
    def of(cls, fitted: Sequence[Estimator[Any]], n_processes: int) -> Self:
        models = [estimator.model_ for estimator in fitted]
        times = np.full(
            (len(models), max(1, min(n_processes, max(len(m.timescales) for m in models)))), np.nan
        )
        for row, model in zip(times, models, strict=True):
            row[: len(model.timescales)] = model.timescales[: len(row)]
        lags, lag_times = np.array([(model.lag, model.lag_time) for model in models]).T
        unknown = np.full((*times.shape, 2), np.nan)
        return cls(lags.astype(int), lag_times, models[0].time_unit, times, unknown, tuple(fitted))

    def resampled(self, X: Any, n_replicates: int, seed: Seed) -> Self:
        """The scan with intervals."""
        ends = self.intervals.copy()
        for row, estimator in zip(ends, self.estimators, strict=True):
            with suppress(TooLittleData):  # a long lag leaves too few blocks
                own = bootstrap(estimator, X, n_replicates, seed=seed).timescale_intervals()[: len(row)]
                row[: len(own)] = own
        return replace(self, intervals=ends)


def implied_timescales(
    estimator: Estimator[Any],
    X: Any,
    lags: Sequence[Lag],
    *,
    n_processes: int = 5,
    n_replicates: int = 0,
    seed: Seed = 0,
) -> LagScan:
    """Fit any of the four estimators at each lag. With `n_replicates`, each gets a bootstrap interval.

    Each fit's doubts are in its `notes_`, and not raised: a scan is meant to reach lags that are too long.
    """
    data = estimator._prepare(X)
    with warnings.catch_warnings(action="ignore", category=SlowmodesWarning):
        fitted = estimator.fit_lags(data, list(lags))
    scan = LagScan.of(fitted, n_processes)
    return scan.resampled(data, n_replicates, seed) if n_replicates else scan
