"""Equilibrium averages and time correlations of anything measured on the frames."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.mapping import per_frame
from slowmodes.data.passes import sum_frames
from slowmodes.data.trajectories import Trajectories
from slowmodes.errors import InputError

if TYPE_CHECKING:
    from slowmodes.kinetics.model import KineticModel

_MOST_MISSED = 0.05


def check_covered(missed: float) -> None:
    """`missed` is the share of the model's population that no weighting of the frames can stand for."""
    if missed > _MOST_MISSED:
        raise InputError(
            f"The frames miss {missed:.0%} of the model's population, so they give no equilibrium average. "
            "Give the data that the model was fitted to."
        )


def correlation(model: "KineticModel", data: Trajectories, a: Any, b: Any, steps: list[int]) -> Array:
    """E[a(0) b(nτ)] = (∫ γ b π)ᵀ K (HK)^(n−1) (∫ γ a π). At n = 0 it is the weighted mean of ab."""
    values = [per_frame(data, each) for each in ([a] if b is None else [a, b])]
    if any(each.n_columns != 1 for each in values):
        raise InputError("A correlation takes observables with one value for each frame.")
    weighted, finish = model.weighted_sums(data)
    sums = finish(sum_frames(partial(_with_product, weighted, 0 in steps), data, *values, width=model.width))
    first, second = sums[:, 0], sums[:, len(values) - 1]
    later = iter(model.propagate(first, [n for n in steps if n != 0]))
    return np.array([sums[:, -1].sum() if n == 0 else second @ next(later) for n in steps])


def loadings(model: "KineticModel", data: Trajectories, observable: Any) -> Array:
    """∫ γ a π dx, (memberships, columns of a)."""
    weighted, finish = model.weighted_sums(data)
    return finish(sum_frames(weighted, data, per_frame(data, observable), width=model.width))


def cells_where(model: "KineticModel", data: Trajectories, chosen: Any) -> Array:
    votes = sum_frames(partial(_votes, model), data, per_frame(data, chosen), width=model.width)
    if not len(cells := np.flatnonzero(votes > 0)):
        raise InputError(
            "The chosen frames are the majority in no cell. Choose more, or use finer microstates."
        )
    return cells


def _with_product(
    weighted: Callable[[Array, Array], Array], wanted: bool, frames: Array, *values: Array
) -> Array:
    columns = [each[:, 0] for each in values]
    product = [np.multiply(columns[0], columns[-1], dtype=float)] if wanted else []
    return weighted(frames, np.array([*columns, *product]).T if wanted or len(values) > 1 else values[0])


def _votes(model: "KineticModel", frames: Array, chosen: Array) -> Array:
    return np.bincount(
        model.locate(frames) + 1, np.where(chosen[:, -1], 1, -1), len(model.chain.populations) + 1
    )[1:]
