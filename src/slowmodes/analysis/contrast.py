"""Which features, and which residues, tell each state from the others."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.chart import Chart
from slowmodes.data.passes import sum_frames
from slowmodes.data.trajectories import Trajectories
from slowmodes.tica.moments import rough_mean, shifted


@dataclass(frozen=True, eq=False)
class Contrast:
    """
    separation: (states, features), how far a state's mean lies from that of the other frames, in standard
        deviations within the two. Periodic features are compared on their circle.
    residues: for each residue in the topology's order, each state's largest separation among its features.
    """

    names: list[str]
    separation: Array
    residues: dict[str, Array]

    def leading(self, n: int) -> list[int]:
        """The columns of `n` features, to which each state in turn adds its best."""
        ranked = np.argsort(-self.separation, axis=1, kind="stable").T.ravel().tolist()
        return list(dict.fromkeys(ranked))[:n]


def contrast(data: Trajectories, labels: Trajectories, n_states: int) -> Contrast:
    chart = Chart.of(data)
    own = sum_frames(partial(_sums, chart, rough_mean(data, chart), n_states), data, labels)
    both = np.array([own, own.sum(axis=1, keepdims=True) - own])  # (state or rest, power, state, coordinate)
    means = both[:, 1] / np.maximum(both[:, 0], 1)
    variances = both[:, 2] / np.maximum(both[:, 0], 1) - means**2
    column = np.eye(data.n_columns)[chart.sources] if data.periodic else None
    gaps, spread = (
        x if column is None else x @ column for x in ((means[0] - means[1]) ** 2, variances.mean(axis=0))
    )
    separation = np.sqrt(gaps / np.maximum(spread, 1e-4 * gaps + 1e-300)) * (n_states > 1)
    residues: dict[str, Array] = {}
    if data.featurizer is not None:
        involved = dict(zip(data.featurizer.names, data.featurizer.residues, strict=True))
        for name, values in zip(data.names, separation.T, strict=True):
            for residue in involved[name]:
                residues[residue] = np.maximum(residues.get(residue, 0), values)
        order = {label: place for place, label in enumerate(data.featurizer.system.labels)}
        residues = dict(sorted(residues.items(), key=lambda item: order[item[0]]))
    return Contrast(data.names, separation, residues)


def _sums(chart: Chart, shift: Array, n_states: int, frames: Array, labels: Array) -> Array:
    x = shifted(chart(frames), shift)
    member = (labels[:, 0] == np.arange(n_states)[:, None]).astype(float)
    return np.array([np.outer(member.sum(axis=1), np.ones(len(shift))), member @ x, member @ (x * x)])
