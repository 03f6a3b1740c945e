"""Ranking sets of features by how slow a process tICA finds in each, on held-out data."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from slowmodes import limits
from slowmodes.analysis import choices
from slowmodes.analysis.tables import Table
from slowmodes.arrays import Array, timescales
from slowmodes.data.chart import Chart
from slowmodes.data.folds import folds
from slowmodes.data.passes import total
from slowmodes.data.read import read
from slowmodes.data.trajectories import Trajectories
from slowmodes.data.units import Clock, Lag, format_time
from slowmodes.errors import InputError, SlowmodesWarning, whole_number
from slowmodes.settings import running_on
from slowmodes.tica.moments import lagged_moments, rough_mean
from slowmodes.tica.scores import decay_rates, linear_out_of_fold, pooled_score, standard_error

USUAL = ("backbone", "backbone+sidechains", "sidechains", "ca-distances", "contacts")


@dataclass(frozen=True)
class Ranked:
    """score, error: the held-out VAMP-2 score and its standard error. timescales: held out too."""

    features: str
    n_columns: int
    score: float
    error: float
    timescales: Array


@dataclass(frozen=True, repr=False)
class Ranking:
    """`rows` are best first. The lag is in frames."""

    rows: list[Ranked]
    lag: int
    clock: Clock

    def table(self) -> Table:
        rows = [
            [row.features, f"{row.n_columns:,}", f"{row.score:.3f} ± {row.error:.3f}", self._slowest(row)]
            for row in self.rows
        ]
        title = f"Held-out VAMP-2 score of linear tICA, at a lag of {self.clock.describe(self.lag)}"
        return Table(title, ["features", "columns", "score", "slowest timescale"], rows)

    def _slowest(self, row: Ranked) -> str:
        return (
            format_time(row.timescales[0], self.clock.unit)
            if np.isfinite(row.timescales[:1]).any()
            else "none"
        )

    def __repr__(self) -> str:
        return self.table().text()

    def _repr_html_(self) -> str:
        return self.table().html()


def rank_features(
    paths: Any,
    *,
    top: Any = None,
    features: Sequence[Any] | None = None,
    lag: Lag | None = None,
    n_components: int = 4,
    client: Any = None,
    **options: Any,
) -> Ranking:
    """Score each entry of `features` on the same folds, lag and number of components.

    By default the usual sets are tried, at the longest of their automatic tICA lags. Other options are those
    of `slowmodes.read`.
    """
    whole_number("n_components", n_components)
    with running_on(client), warnings.catch_warnings(action="ignore", category=SlowmodesWarning):
        sets = _read_once(paths, top, [features] if isinstance(features, str) else features, options)
        first = sets[0][1]
        frames = max(choices.tica_lag(data)[0] for _, data in sets) if lag is None else first.lag_frames(lag)
        rows = [_score(name, data, frames, n_components) for name, data in sets]
    return Ranking(sorted(rows, key=lambda row: -row.score), frames, first.clock)


def _read_once(
    paths: Any, top: Any, given: Sequence[Any] | None, options: dict[str, Any]
) -> list[tuple[str, Trajectories]]:
    """Decoding costs far more than features do, so all sets are columns of one read, if they fit in one."""
    from slowmodes.data.features import parse

    sets = []
    for features in given or USUAL:
        try:
            sets.append((parse(features), read(paths, top=top, features=features, **options)))
        except InputError:
            if given or (features == USUAL[-1] and not sets):  # a usual set may not apply to this molecule
                raise
    if sets[0][1].featurizer is None:
        raise InputError("Feature sets are computed from atoms, but these files are tables.")
    names = ["+".join(map(str, parts)) for parts, _ in sets]
    parts = list(dict.fromkeys(part for some, _ in sets for part in some))
    system = sets[0][1].featurizer.system
    widths = [len(part.bind(system).columns) for part in parts]
    if sum(widths) > limits.FEATURES.most:
        return [(name, data) for name, (_, data) in zip(names, sets, strict=True)]
    union = read(paths, top=top, features=parts, **options)
    columns = dict(zip(parts, np.split(np.array(union.names), np.cumsum(widths)), strict=False))
    chosen = ([name for part in some for name in columns[part].tolist()] for some, _ in sets)
    return [(name, union.select(own)) for name, own in zip(names, chosen, strict=True)]


def _score(name: str, data: Trajectories, lag: int, n: int) -> Ranked:
    chart = Chart.of(data)
    groups = folds(data.lengths, lag, 5)
    [parts] = lagged_moments(data, [lag], chart, rough_mean(data, chart), groups=groups, label=name)
    tested = linear_out_of_fold(parts, n)
    scores, times = (
        pooled_score(tested, "vamp2"),
        timescales(1 - decay_rates(total(tested)), lag * data.clock.dt),
    )
    return Ranked(name, data.n_columns, float(scores.mean()), standard_error(scores), times)
