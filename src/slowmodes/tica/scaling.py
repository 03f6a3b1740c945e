"""Coordinates in which distances mean something, whatever the units of the columns."""

from dataclasses import replace

import numpy as np

from slowmodes import limits
from slowmodes.data.chart import Chart
from slowmodes.data.trajectories import Trajectories
from slowmodes.tica.moments import lagged_moments, rough_mean
from slowmodes.tica.solver import independent_columns

# A column with no linear memory may still matter, as x and y do when the radius is slow.
_LEAST_WEIGHT = 0.1


def scaled_chart(data: Trajectories, lag: int, chart: Chart | None = None, *, kinetic: bool = True) -> Chart:
    """Drop constant and redundant columns, and give the others mean 0 and variance 1.

    With `kinetic`, each is then multiplied by its own autocorrelation at the lag. For tICs that is the
    kinetic map of Noé & Clementi; for any columns it keeps fast noise from using up the resolution.
    """
    chart = chart or Chart.of(data)
    limits.FEATURES.check(data.n_columns)
    shift = rough_mean(data, chart)
    [[moments]] = lagged_moments(data, [lag], chart, shift)
    keep = independent_columns(moments)
    # An angle's cosine and sine share one scale, so that its circle stays round.
    variance, decay = (np.bincount(chart.sources, np.diag(m)) for m in (moments.covariance, moments.decay))
    variance, decay = variance[chart.sources[keep]], decay[chart.sources[keep]]
    weight = np.maximum(1 - decay / variance, _LEAST_WEIGHT) if kinetic else 1.0
    return replace(chart, keep=keep, shift=(shift + moments.mean)[keep], scale=weight / np.sqrt(variance))
