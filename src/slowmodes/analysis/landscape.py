"""A model's free energy, states and slow coordinates over one or two columns, ready to be drawn."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.passes import sum_frames
from slowmodes.data.sampling import column_ranges
from slowmodes.data.trajectories import Trajectories
from slowmodes.kinetics.model import KineticModel

_PROCESSES = 4


@dataclass(frozen=True, eq=False)
class Landscape:
    """Histograms of the frames at their equilibrium weights. Each array begins with an axis a column.

    free_energy: in kT above the lowest bin; NaN where there is no frame.
    coordinates: the mean of each of the slowest few coordinates.
    states: the weight of each state.
    """

    names: list[str]
    edges: list[Array]
    free_energy: Array
    coordinates: Array
    states: Array


def landscape(
    model: KineticModel,
    data: Trajectories,
    axes: Trajectories,
    labels: Trajectories | None = None,
    n_states: int = 0,
) -> Landscape:
    """`data` is what the model takes. `axes` has a value for each of its frames, in its first two columns.

    `labels` has the state of each.
    """
    axes = axes.select(axes.names[:2]) if axes.n_columns > 2 else axes
    spans = column_ranges(axes, range(axes.n_columns))
    spans += (0.02 * np.ptp(spans, axis=1) + (np.ptp(spans, axis=1) == 0))[:, None] * [-1, 1]
    size = int(np.clip(data.n_frames ** (1 / 3) * 1.5, 15, 70))
    ranges = (axes.periodic.get(name, span) for name, span in zip(axes.names, spans, strict=True))
    edges = [np.linspace(low, high, size + 1) for low, high in ranges]
    statistic = partial(_histograms, model, model.weight_factors(data)[0], n_states, edges)
    sums = sum_frames(statistic, data, axes, *([] if labels is None else [labels]), width=model.width)
    sums = sums.T.reshape(*[size] * len(edges), -1)
    n = min(_PROCESSES, len(model.eigenvalues))
    weights = np.where(sums[..., :1] > 0, sums[..., :1], np.nan)
    energy = np.log(np.nanmax(weights) / weights[..., 0])
    return Landscape(axes.names, edges, energy, sums[..., 1 : 1 + n] / weights, sums[..., 1 + n :])


def _histograms(
    model: KineticModel,
    u: Array,
    n_states: int,
    edges: list[Array],
    frames: Array,
    places: Array,
    *labels: Array,
) -> Array:
    gamma, size = model.gamma(frames), len(edges[0]) - 1
    # Only a periodic column has values beyond its edges.
    steps = [
        np.floor((x - e[0]) / (e[1] - e[0])).astype(int) % size for x, e in zip(places.T, edges, strict=True)
    ]
    bins, weights = np.ravel_multi_index(steps, [size] * len(edges)), gamma @ u
    values = [
        1,
        *(gamma @ model.spectrum[1][:, :_PROCESSES]).T,
        *(labels[0][:, 0] == k for k in range(n_states)),
    ]
    return np.array([np.bincount(bins, weights * value, size ** len(edges)) for value in values])
