"""What every estimator does in the same way: input, lags, results, projection and scores."""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Generic, Self, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError

from slowmodes.arrays import Array
from slowmodes.data.folds import Group
from slowmodes.data.mapping import map_like
from slowmodes.data.trajectories import Trajectories, as_trajectories
from slowmodes.data.units import Lag
from slowmodes.errors import InputError, Note, one_of, whole_number
from slowmodes.settings import running_on
from slowmodes.tica.diagnostics import doubts
from slowmodes.tica.koopman import directed_moments
from slowmodes.tica.model import SlowModel
from slowmodes.tica.moments import lagged_moments
from slowmodes.tica.scores import variational_score

Model = TypeVar("Model", bound=SlowModel)


class Estimator(TransformerMixin, BaseEstimator, Generic[Model]):
    """A scikit-learn estimator of slow processes. After `fit`, the results are in `model_`.

    Attributes:
        model_: the frozen model.
        notes_: what was left out, and why the result may not hold. Each is also a Python warning.
    """

    lag: Lag
    n_components: int | None
    kinetic_map: bool
    model_: Model
    notes_: list[Note]

    def _models(self, data: Trajectories, lags: Sequence[int]) -> list[Model]:
        """One model for each lag, sharing whatever work can be shared."""
        raise NotImplementedError

    def _prepare(self, X: Any) -> Trajectories:
        return as_trajectories(X)

    def _extras(self, data: Trajectories, model: Any) -> dict[str, Any]:
        """Fitted attributes beside the model."""
        return {}

    def _notes(self, data: Trajectories, model: Model) -> list[Note]:
        return doubts(data, model)

    def resampler(self, data: Trajectories, units: Sequence[Group]) -> Callable[[Array], Model]:
        """A quick refit of `model_`, given how many times each unit of the data counts."""
        raise NotImplementedError

    def fit(self, X: Any, y: None = None, *, weights: Any = None, client: Any = None) -> Self:
        """Fit to one array, a list of arrays, or `Trajectories`.

        Args:
            weights: one weight for each frame, arranged as X is.
            client: a Dask client, to run on its workers.
        """
        [fitted] = self.fit_lags(X, [self.lag], weights=weights, client=client)
        self.__dict__.update(vars(fitted))
        return self

    def fit_lags(self, X: Any, lags: Sequence[Lag], *, weights: Any = None, client: Any = None) -> list[Self]:
        """A fitted copy of this estimator for each of `lags`, at much less cost than separate fits."""
        if self.n_components is not None:
            whole_number("n_components", self.n_components)
        if not len(lags):
            raise InputError("Give at least one lag.")
        with running_on(client):
            data = self._prepare(X).weighted(weights)
            frames = [data.lag_frames(lag) for lag in lags]
            usable = with_pairs(data, min(frames))
            fitted = []
            for lag, model in zip(lags, self._models(usable, frames), strict=True):
                fitted.append(new := copy.copy(self))
                new.__dict__.update(lag=lag, model_=model, **self._extras(usable, model))
                new.notes_ = [*data.notes, *short_runs(data, model.lag), *new._notes(usable, model)]
        for note in dict.fromkeys(note for estimator in fitted for note in estimator.notes_):
            if not note.routine:
                note.warn()
        return fitted

    def transform(self, X: Any, *, client: Any = None) -> Any:
        """The slow coordinates of each frame, as the kind of thing that X is.

        They have unit variance, or with `kinetic_map` are multiplied by their eigenvalues.
        """
        model = self._fitted()
        with running_on(client):
            return projected(model, X, self.output_scale if self.kinetic_map else None)

    def score(self, X: Any, y: None = None, *, method: str = "gmrq") -> float:
        """How slow the fitted coordinates are on X. Higher is better, at one lag and number of components.

        "gmrq" and "vamp2" assume equilibrium. "vamp" is the VAMP-2 score without symmetrising, and does not.
        """
        one_of("method", method, "gmrq", "vamp2", "vamp")
        model = self._fitted()
        data = model.chart.matching(X)
        lag, origin = model.lag_in(data), np.zeros(len(model.eigenvalues))
        if method == "vamp":
            return directed_moments(data, lag, model.project, origin)[0].vamp2()
        return variational_score(lagged_moments(data, [lag], model.project, origin)[0][0], method)

    @property
    def eigenvalues_(self) -> Array:
        """Largest first, without the stationary process."""
        return self._fitted().eigenvalues

    @property
    def timescales_(self) -> Array:
        """−τ / ln λ in `time_unit_`, slowest first. NaN where λ ≤ 0."""
        return self._fitted().timescales

    @property
    def time_unit_(self) -> str:
        return self._fitted().time_unit

    @property
    def n_features_in_(self) -> int:
        return len(self._fitted().chart.names)

    @property
    def output_scale(self) -> Array | float:
        """What `transform` multiplies the model's coordinates by."""
        return np.abs(self.eigenvalues_) if self.kinetic_map else 1.0

    def _fitted(self) -> Model:
        if not hasattr(self, "model_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.model_


def model_of(source: Any) -> Any:
    """The model of a fitted estimator, or the model itself."""
    return source._fitted() if isinstance(source, Estimator) else source


def with_pairs(data: Trajectories, lag: int) -> Trajectories:
    """The runs that are longer than the lag."""
    usable = [index for index, length in enumerate(data.lengths) if length > lag]
    return data if len(usable) == len(data) else data[usable]


def short_runs(data: Trajectories, lag: int) -> list[Note]:
    short = [length for length in data.lengths if length <= lag]
    message = (
        f"Left out {len(short)} run(s) with {sum(short)} frames in all: "
        f"not longer than the lag of {lag} frames."
    )
    return [Note("short_runs", message)] if short else []


def projected(model: SlowModel, X: Any, scale: Array | float | None = None, n: int | None = None) -> Any:
    """The first `n` slow coordinates of each frame, times `scale`, as the kind of thing that X is."""
    names = [f"mode{k + 1}" for k in range(len(model.eigenvalues))][:n]
    project = partial(_scaled, model, scale, len(names))
    return map_like(X, model.chart.matching(X), project, names, width=model.width, label="Projecting")


def _scaled(model: SlowModel, scale: Array | float | None, n: int, frames: Array) -> Array:
    values = model.project(frames)
    if scale is not None:
        values *= scale
    return np.ascontiguousarray(values[:, :n])
