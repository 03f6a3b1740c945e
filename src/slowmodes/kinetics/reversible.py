"""The reversible flux of greatest likelihood, by Newton's method."""

import numpy as np
from scipy import sparse
from scipy.special import expit

from slowmodes.arrays import Array
from slowmodes.errors import InputError
from slowmodes.kinetics.graph import Graph

_MOST_STEPS = 500


def reversible_flux(counts: sparse.csr_array, cells: Array) -> sparse.csr_array:
    """F, which is symmetric, sums to 1, and is 0 outside the strongly connected `cells`.

    With row sums c_i, u minimises the convex Σ c_ij log(e^u_i + e^u_j) − Σ c_i u_i.
    Then F_ij ∝ (c_ij + c_ji) / (e^u_i + e^u_j).
    """
    inside = counts if len(cells) == counts.shape[0] else counts[cells][:, cells]
    both = (inside + 1j * inside.T).tocoo()  # one pattern that holds c_ij and c_ji
    upper = both.row < both.col
    u = _newton(
        Graph(len(cells), both.row[upper], both.col[upper]), both.data.real[upper], both.data.imag[upper]
    )
    scale = np.exp(np.clip(u - u.min(), None, 600))
    flux = (both.data.real + both.data.imag) / (scale[both.row] + scale[both.col])
    starts = np.searchsorted(cells[both.row], np.arange(counts.shape[0] + 1))
    return sparse.csr_array((flux / flux.sum(), cells[both.col], starts), shape=counts.shape)


def _newton(graph: Graph, forward: Array, backward: Array) -> Array:
    i, j, u = graph.i, graph.j, np.zeros(graph.n)
    for _ in range(_MOST_STEPS if len(i) else 0):
        gap = u[i] - u[j]
        p, q = expit(gap), expit(-gap)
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
