"""Transition path theory (Metzner, Schütte & Vanden-Eijnden) on a reversible chain."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from slowmodes.arrays import Array
from slowmodes.kinetics.chain import Chain
from slowmodes.kinetics.deeptime_tools import strongest_paths


@dataclass(frozen=True, eq=False)
class Pathways:
    """How the system gets from a source to a target. Fluxes and the rate are per unit of time.

    committor: for each cell, the probability of reaching the target before the source.
    net_flux: the net reactive flux between cells.
    total_flux: the transitions from source to target, at equilibrium.
    rate: that flux over the share of time for which the source was the last visited.
    routes: (stops, share of the total flux), strongest first. A stop is "source", "target",
        or the number of a state (or of a cell, where no states were given) in between.
    """

    committor: Array
    net_flux: sparse.csr_array
    total_flux: float
    rate: float
    routes: list[tuple[tuple[int | str, ...], float]]


def transition_paths(chain: Chain, source: Any, target: Any, stops: Array | None = None) -> Pathways:
    """`stops` gives the state of each cell, to describe the routes by."""
    source, target = chain.mask(source), chain.mask(target)
    committor = chain.committor(source, target)
    q, pairs = np.nan_to_num(committor), chain.flux.tocoo()
    # With detailed balance, the net flux is F_ij (q_j − q_i) where that is positive.
    values = pairs.data * np.maximum(q[pairs.col] - q[pairs.row], 0) / chain.lag_time
    net = sparse.csr_array((values, (pairs.row, pairs.col)), shape=pairs.shape)
    net.eliminate_zeros()
    total = float(values[source[pairs.row]].sum())

    stops = np.arange(len(q)) if stops is None else stops
    names, nodes = np.unique(np.where(source, -3, np.where(target, -2, stops)), return_inverse=True)
    coarse = sparse.csr_array(
        (values, (nodes[pairs.row], nodes[pairs.col])), shape=(len(names),) * 2
    ).toarray()
    routes = [
        (("source", *names[path[1:-1]].tolist(), "target"), float(flux / total))
        for path, flux in strongest_paths(np.maximum(coarse - coarse.T, 0), 0, 1, share=0.95)
    ]
    return Pathways(committor, net, total, total / float(chain.populations @ (1 - q)), routes)
