"""Time-lagged independent component analysis."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.exceptions import NotFittedError

from slowmodes import limits
from slowmodes.arrays import Array, Stack
from slowmodes.data.chart import Chart
from slowmodes.data.folds import Group, folds
from slowmodes.data.trajectories import Trajectories, as_trajectories
from slowmodes.data.units import Clock, Lag
from slowmodes.errors import InputError, one_of, whole_number
from slowmodes.settings import running_on
from slowmodes.tica.base import Estimator, short_runs
from slowmodes.tica.koopman import directed_moments, koopman_weights
from slowmodes.tica.model import TICAModel
from slowmodes.tica.moments import Moments, lagged_moments, rough_mean
from slowmodes.tica.scores import fold_scores
from slowmodes.tica.solver import slow_components


class TICA(Estimator[TICAModel]):
    """The slowest linear combinations of the columns, by the reversible estimator of Schwantes & Pande.

    Args:
        lag: frames, or a time such as "0.5 ns".
        n_components: how many to keep; None keeps all.
        kinetic_map: multiply each coordinate by its eigenvalue, so that distances reflect kinetics.
        reweight: correct for runs that did not start at equilibrium, by Koopman reweighting.
    """

    def __init__(
        self,
        lag: Lag = 1,
        n_components: int | None = None,
        *,
        kinetic_map: bool = False,
        reweight: bool = False,
    ) -> None:
        self.lag = lag
        self.n_components = n_components
        self.kinetic_map = kinetic_map
        self.reweight = reweight

    def partial_fit(self, X: Any, y: None = None, *, client: Any = None) -> Self:
        """Add runs to the fit. No pair joins the frames of two calls."""
        if "model_" in vars(self):
            self._added = self._resumed(self.model_)
        elif "_added" not in vars(self):
            return self.fit(X, client=client)
        chart, clock, lag, shift, earlier = self._added
        data = chart.matching(X)
        if data.dt is not None and not clock.agrees_with(data.clock):
            raise InputError(
                f"The new runs have frames {data.clock.describe(1)} apart, the earlier {clock.describe(1)}."
            )
        if clock.frames(self.lag) != lag:
            raise InputError(f"The earlier runs had a lag of {lag} frame(s), not {self.lag!r}. Call fit.")
        for note in short_runs(data, lag):
            note.warn()
        if not data.n_pairs(lag):
            return self
        with running_on(client):
            [[new]] = self._moments(data, [lag], chart, shift)
        self._added = chart, clock, lag, shift, earlier + new
        self.__dict__.pop("model_", None)
        return self

    @cached_property
    def model_(self) -> TICAModel:  # type: ignore[override]
        """Set by `fit`. After `partial_fit` it is solved on demand, as that can cost more than a run."""
        if "_added" not in vars(self):
            raise NotFittedError("This TICA is not fitted yet. Call fit first.")
        return self._solve(*self._added)

    def _resumed(self, old: TICAModel) -> tuple[Chart, Clock, int, Array, Moments]:
        """The arguments of `_solve` that give this model."""
        if self.reweight or old.covariance is None or old.decay is None:
            raise InputError(
                "partial_fit needs a model fitted without reweighting. Call fit with all the runs."
            )
        moments = Moments(1.0, np.zeros_like(old.mean), old.covariance, old.decay) * (2 * old.n_pairs)
        return old.chart, old.clock, old.lag, old.mean, moments

    def truncate(self, n_components: int) -> Self:
        """Keep only the slowest components of the fit."""
        model, n = self._fitted(), whole_number("n_components", n_components)
        self.n_components = n
        self.model_ = replace(
            model, components=model.components[:, :n], autocorrelations=model.eigenvalues[:n]
        )
        return self

    def held_out_scores(self, X: Any, n_folds: int = 5, method: str = "gmrq") -> Array:
        """The "gmrq" or "vamp2" score on each fold, of a fit to the others. All folds cost one pass."""
        one_of("method", method, "gmrq", "vamp2")
        data = as_trajectories(X)
        lag, chart = data.lag_frames(self.lag), Chart.of(data)
        [parts] = self._moments(
            data, [lag], chart, rough_mean(data, chart), folds(data.lengths, lag, n_folds)
        )
        return fold_scores(parts, self.n_components, method)

    def resampler(self, data: Trajectories, units: Sequence[Group]) -> Callable[[Array], TICAModel]:
        model = self._fitted()
        [parts] = self._moments(data, [model.lag], model.chart, model.mean, units)
        moments = Stack(parts)
        return lambda times: self._solve(model.chart, model.clock, model.lag, model.mean, moments(times))

    def _models(self, data: Trajectories, lags: Sequence[int]) -> list[TICAModel]:
        chart = Chart.of(data)
        shift = rough_mean(data, chart)
        each_lag = zip(lags, self._moments(data, lags, chart, shift), strict=True)
        return [self._solve(chart, data.clock, lag, shift, moments) for lag, [moments] in each_lag]

    def _moments(
        self,
        data: Trajectories,
        lags: Sequence[int],
        chart: Chart,
        shift: Array,
        groups: Sequence[Group] | None = None,
    ) -> list[list[Moments]]:
        limits.FEATURES.check(data.n_columns)
        weigh = koopman_weights(directed_moments(data, min(lags), chart, shift)[0]) if self.reweight else None
        return lagged_moments(data, lags, chart, shift, groups=groups, weigh=weigh, label="tICA")

    def _solve(self, chart: Chart, clock: Clock, lag: int, shift: Array, moments: Moments) -> TICAModel:
        eigenvalues, components = slow_components(moments, self.n_components)
        return TICAModel(
            chart=chart,
            lag=lag,
            clock=clock,
            mean=shift + moments.mean,
            components=components,
            autocorrelations=eigenvalues,
            covariance=moments.covariance,
            decay=moments.decay,
            n_pairs=moments.weight / 2,
        )
