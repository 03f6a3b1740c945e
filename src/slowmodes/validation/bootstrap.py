"""Intervals from the data's own variation: refits to runs, or to blocks of runs, drawn with replacement."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from slowmodes.arrays import Array, Seed
from slowmodes.data.folds import divide
from slowmodes.data.workers import run_here
from slowmodes.errors import InputError, whole_number
from slowmodes.kinetics.ensemble import Ensemble
from slowmodes.kinetics.model import KineticModel
from slowmodes.kinetics.states import States, find_states
from slowmodes.tica.base import Estimator, with_pairs

_UNITS = 50
_LEAST_RUNS = 20  # with fewer, the runs are too coarse a sample of themselves, and are cut into blocks
_LEAST_UNITS = 5
_LAGS_IN_A_BLOCK = 10


class TooLittleData(InputError):
    """There are too few runs or blocks to draw from."""


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap(Ensemble):
    """An `Ensemble` of replicates. `diagnostics` has the number of units, and of replicates with no model."""

    def lost(self, states: States) -> Array:
        """For each state, the share of replicates in which it is not reached and left."""
        populations = self.populations(states)
        return states.lost_in(populations).mean(axis=0)

    @cached_property
    def lost_share(self) -> float:
        """The share of replicates that lose a state: one end of a slow process of a GMTM or an MSM."""
        model = self.model
        if not isinstance(model, KineticModel):
            raise InputError("Only a GMTM or an MSM has states to lose.")
        slow = int(np.clip((model.timescales > 2 * model.lag_time).sum(), 1, 4))
        states = find_states(model, slow + 1)
        return float(states.lost_in(self.populations(states)).any(axis=1).mean())


def bootstrap(
    estimator: Estimator[Any], X: Any, n_replicates: int = 200, *, weights: Any = None, seed: Seed = 0
) -> Bootstrap:
    """Replicates of a fitted estimator's model. X and `weights` are what it was fitted to.

    Its bins, landmarks or Gaussians are reused, and the data is read once, so a replicate costs far less
    than a fit.
    """
    if not isinstance(estimator, Estimator):
        raise InputError(f"A bootstrap takes the fitted estimator, not a {type(estimator).__name__}.")
    model = estimator._fitted()
    data = with_pairs(model.chart.matching(X).weighted(weights), model.lag)
    n_pairs = data.n_pairs(data.lag_frames(model.lag))
    wanted = (
        len(data) if len(data) >= _LEAST_RUNS else max(len(data), n_pairs // (_LAGS_IN_A_BLOCK * model.lag))
    )
    units = divide(data.lengths, model.lag, min(wanted, _UNITS))
    if len(units) < _LEAST_UNITS:
        raise TooLittleData(
            f"A bootstrap needs {_LEAST_UNITS} runs, or {_LEAST_UNITS * _LAGS_IN_A_BLOCK} lags of data; "
            f"there are {n_pairs} pairs of frames at a lag of {model.lag}."
        )
    refit = estimator.resampler(data, units)
    # One unit fewer than there are gives the variance without bias.
    size, n = (whole_number("n_replicates", n_replicates),), len(units)
    counts = np.random.default_rng(seed).multinomial(n - 1, np.full(n, 1 / n), size) * (n / (n - 1))
    samples = run_here(partial(_replicate, refit), list(counts), label="Bootstrap")
    return Bootstrap(model, tuple(samples), {"units": n, "failed": samples.count(None)})


def _replicate(refit: Any, counts: Array) -> Any:
    """None where the drawn data supports no model at all."""
    try:
        model = refit(counts)
    except InputError:
        return None
    _ = model.timescales  # computed here, on a worker thread
    return model
