"""Transition path theory (Metzner, Schütte & Vanden-Eijnden) on a reversible chain."""

from collections.abc import Iterator
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from slowmodes.arrays import Array
from slowmodes.kinetics.chain import Chain
from slowmodes.kinetics.graph import compressed

_SHARE = 0.95  # of the total flux, that the routes account for
_MOST_ROUTES = 1000
Network = list[dict[int, float]]  # for each node, the flux to each that follows it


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
    q, (i, j, flux) = np.nan_to_num(committor), chain.entries
    # With detailed balance, the net flux is F_ij (q_j − q_i) where that is positive.
    forward = q[j] > q[i]
    i, j = i[forward], j[forward]
    values = flux[forward] * (q[j] - q[i]) / chain.lag_time
    net = compressed(i, j, values, len(q))
    total = float(values[source[i]].sum())

    stops = np.arange(len(q)) if stops is None else stops
    names, nodes = np.unique(np.where(source, -3, np.where(target, -2, stops)), return_inverse=True)
    routes = [
        (("source", *names[path[1:-1]].tolist(), "target"), width / total)
        for path, width in _strongest_paths(_network(nodes[i], nodes[j], values, len(names)), _SHARE * total)
    ]
    return Pathways(committor, net, total, total / float(chain.populations @ (1 - q)), routes)


def _network(i: Array, j: Array, values: Array, n: int) -> Network:
    """The net flux between n nodes, of flows that may repeat and oppose each other."""
    codes, places = np.unique(np.minimum(i, j) * n + np.maximum(i, j), return_inverse=True)
    network: Network = [{} for _ in range(n)]
    for code, flux in zip(codes.tolist(), np.bincount(places, values * np.sign(j - i)).tolist(), strict=True):
        if flux:
            a, b = divmod(code, n)[:: 1 if flux > 0 else -1]
            network[a][b] = abs(flux)
    return network


def _strongest_paths(network: Network, wanted: float) -> Iterator[tuple[list[int], float]]:
    """Take the widest path from node 0 to node 1 out of the network, until the paths carry `wanted`."""
    for _ in range(_MOST_ROUTES):
        if wanted <= 0 or not (path := _widest_path(network)):
            return
        width = min(network[a][b] for a, b in pairwise(path))
        for a, b in pairwise(path):
            network[a][b] -= width
        wanted -= width
        yield path, width


def _widest_path(network: Network) -> list[int]:
    """Always leave the nodes reached by the strongest edge. Each part of the path is then the widest too."""
    before: dict[int, int] = {}
    edges = [(0.0, 0, 0)]
    while edges and 1 not in before:
        _, node, previous = heappop(edges)
        if node not in before:
            before[node] = previous
            for following, flux in network[node].items():
                if flux > 0 and following not in before:
                    heappush(edges, (-flux, following, node))
    path = [1] if 1 in before else []
    while path and path[-1]:
        path.append(before[path[-1]])
    return path[::-1]
