"""Equilibrium averages and time correlations of anything measured on the frames."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.blocks import Block
from slowmodes.data.mapping import beside
from slowmodes.data.passes import Pass
from slowmodes.data.trajectories import Trajectories
from slowmodes.errors import InputError

if TYPE_CHECKING:
    from slowmodes.kinetics.model import KineticModel


def loadings(model: "KineticModel", data: Trajectories, observable: Any) -> Array:
    """∫ γ a π dx, (memberships, columns of a)."""
    statistic = partial(_loadings, model, model.weight_factors(data))
    return Pass(beside(data, observable), width=model.width).sum(statistic)


def correlation(model: "KineticModel", data: Trajectories, a: Any, b: Any, steps: list[int]) -> Array:
    """E[a(0) b(nτ)] = (∫ γ b π)ᵀ K (HK)^(n−1) (∫ γ a π). At n = 0 it is the weighted mean of ab."""
    both = beside(beside(data, a), a if b is None else b)
    if both.n_columns != data.n_columns + 2:
        raise InputError("A correlation takes observables with one value for each frame.")
    statistic = partial(_loadings, model, model.weight_factors(data), product=True)
    first, second, product = Pass(both, width=model.width).sum(statistic).T
    later = iter(model.propagate(first, [n for n in steps if n != 0]))
    return np.array([product.sum() if n == 0 else second @ next(later) for n in steps])


def cells_where(model: "KineticModel", data: Trajectories, chosen: Any) -> Array:
    votes = Pass(beside(data, chosen), width=model.width).sum(
        partial(_votes, model, len(model.chain.populations))
    )
    if not len(cells := np.flatnonzero(votes > 0)):
        raise InputError(
            "The chosen frames are the majority in no cell. Choose more, or use finer microstates."
        )
    return cells


def _loadings(model: "KineticModel", u: Array, block: Block, product: bool = False) -> Array:
    frames, values = np.hsplit(block.frames, [len(model.chart.names)])
    if product:
        values = np.column_stack([values, values.prod(axis=1)])
    gamma = model.gamma(frames)
    return gamma.T @ (values * (gamma @ u)[:, None])


def _votes(model: "KineticModel", n_cells: int, block: Block) -> Array:
    cells = model.locate(block.frames[:, :-1])
    return np.bincount(cells + 1, np.where(block.frames[:, -1], 1, -1), n_cells + 1)[1:]
