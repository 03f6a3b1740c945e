"""The reversible flux of greatest likelihood, by Newton's method."""

import numpy as np
from scipy import sparse

from slowmodes.arrays import Array
from slowmodes.errors import InputError
from slowmodes.kinetics.graph import SMALL, Graph, compressed, entries

_MOST_STEPS = 500


def reversible_flux(counts: sparse.csr_array, cells: Array) -> sparse.csr_array:
    """F, which is symmetric, sums to 1, and is 0 outside the strongly connected `cells`.

    With row sums c_i, u minimises the convex Σ c_ij log(e^u_i + e^u_j) − Σ c_i u_i.
    Then F_ij ∝ (c_ij + c_ji) / (e^u_i + e^u_j).
    """
    i, j, forward, backward = _both_ways(counts, cells)
    upper = np.flatnonzero(i < j)
    u = _newton(Graph(len(cells), i[upper], j[upper]), forward[upper], backward[upper])
    scale = np.exp(np.clip(u - u.min(), None, 600))
    flux = (forward + backward) / (scale[i] + scale[j])
    return compressed(cells[i], cells[j], flux / flux.sum(), counts.shape[0])


def _both_ways(counts: sparse.csr_array, cells: Array) -> tuple[Array, Array, Array, Array]:
    """i, j, c_ij and c_ji wherever either is above 0, with i and j counted among `cells`."""
    everything = len(cells) == counts.shape[0]
    if counts.shape[0] <= SMALL:
        square = counts.toarray() if everything else counts.toarray()[cells][:, cells]
        i, j = np.divmod(np.flatnonzero((square + square.T) > 0), len(cells))
        return i, j, square[i, j], square[j, i]
    inside = counts if everything else counts[cells][:, cells]
    i, j, both = entries(inside + 1j * inside.T)  # one pattern that holds the two
    return i, j, both.real, both.imag


def _newton(graph: Graph, forward: Array, backward: Array) -> Array:
    i, j, u = graph.i, graph.j, np.zeros(graph.n)
    for _ in range(_MOST_STEPS if len(i) else 0):
        odds = np.exp(np.clip(u[j] - u[i], -600, 600))
        p = 1 / (1 + odds)
        q = odds * p
        excess = backward * p - forward * q
        gradient = np.bincount(i, excess, graph.n) - np.bincount(j, excess, graph.n)
        # The Hessian is a graph Laplacian. Tying down its stiffest node fixes the constant in u.
        curvature = (forward + backward) * p * q
        diagonal = graph.degrees(curvature) * (1 + 1e-14)
        diagonal[diagonal.argmax()] *= 2
        step = graph.solver(diagonal, curvature)(-gradient)
        # A logistic term's curvature changes by at most e^δ along a step δ, so this length always descends.
        delta = np.abs(step[i] - step[j]).max()
        if delta < 1e-6:  # the error after this step is of order δ²
            return u + step
        u += step * (np.log1p(delta) / delta if delta > 0.5 else 1.0)
    if len(i):
        raise InputError(
            "The reversible estimate did not converge: the counts span too many orders of magnitude."
        )
    return u
