"""The lag scan of an analysis: one set of microstates, at lags that double."""

from contextlib import suppress
from dataclasses import replace

from slowmodes.data.trajectories import Trajectories
from slowmodes.errors import InputError
from slowmodes.msm.estimator import MSM
from slowmodes.msm.model import MSMModel
from slowmodes.validation.lag_scan import LagScan

_PROCESSES = 8
_REPLICATES = 40


def scan_lags(labels: Trajectories, anchor: int, seed: int) -> LagScan:
    """MSMs at lags that double and pass through `anchor`, until they pass the slowest timescale."""
    fitted = []
    for lag in sorted({max(1, round(anchor / 2**k)) for k in range(5)}):
        fitted.append(MSM(lag, None).fit(labels))
    reach = max(max(labels.lengths) / 4, labels.usual_length * 0.6)
    with suppress(InputError):  # nothing is connected at so long a lag
        while (last := fitted[-1].model_).lag * 2 <= reach:
            if last.lag >= 4 * anchor and not (last.timescales[:1] > 1.1 * last.lag_time).any():
                break
            fitted.append(MSM(2 * last.lag, None).fit(labels))
    return LagScan.of(fitted, _PROCESSES).resampled(labels, _REPLICATES, seed)


def on_coordinates(counted: MSM, settings: MSM, bins: MSMModel) -> MSM:
    """An MSM of labels, as one of the coordinates whose `bins` gave the labels."""
    result, own = MSM(**{**settings.get_params(), "lag": counted.lag}), counted.model_
    flux = own.flux.copy()
    flux.resize(bins.flux.shape)
    result.model_ = replace(
        bins, lag=own.lag, flux=flux, dropped=own.dropped, dropped_share=own.dropped_share
    )
    result.notes_ = counted.notes_
    return result
