"""Coordinates in which distances mean something, whatever the units of the columns."""

from dataclasses import replace

import numpy as np

from slowmodes import limits
from slowmodes.arrays import Array
from slowmodes.data.chart import Chart
from slowmodes.data.trajectories import Trajectories
from slowmodes.tica.moments import lagged_moments, rough_mean
from slowmodes.tica.solver import independent_columns

# A column with no linear memory may still matter, as x and y do when the radius is slow.
_LEAST_WEIGHT = 0.1


def standardised(data: Trajectories, lag: int, chart: Chart) -> tuple[Chart, Array]:
    """Drop constant and redundant columns, and give the others mean 0 and variance 1.

    Also returns a weight for each: its own autocorrelation at the lag. For tICs that gives the kinetic
    map of Noé & Clementi; for any columns it keeps fast noise from using up the resolution.
    """
    limits.FEATURES.check(data.n_columns)
    shift = rough_mean(data, chart)
    [[moments]] = lagged_moments(data, [lag], chart, shift)
    keep = independent_columns(moments)
    # An angle's cosine and sine share one scale, so that its circle stays round.
    variance, decay = (np.bincount(chart.sources, np.diag(m)) for m in (moments.covariance, moments.decay))
    variance, decay = variance[chart.sources[keep]], decay[chart.sources[keep]]
    chart = replace(chart, keep=keep, shift=(shift + moments.mean)[keep], scale=variance**-0.5)
    return chart, np.maximum(1 - decay / variance, _LEAST_WEIGHT)


def scaled_chart(data: Trajectories, lag: int) -> Chart:
    """Standardised columns times their weights."""
    chart, weights = standardised(data, lag, Chart.of(data))
    return replace(chart, scale=chart.scale * weights)
