"""The likelihood of the flux alone. The Gaussians are fixed, so their values are computed once."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from slowmodes.arrays import Array, inner, scratch
from slowmodes.gmtm.flux import Parameters
from slowmodes.gmtm.gaussians import exponentiate
from slowmodes.gmtm.likelihood import Likelihood
from slowmodes.gmtm.statistics import Pairs, Statistics


@dataclass(frozen=True)
class _Values:
    """`Pairs`, as e = b ∘ χ at the anchor over each frame's maximum.

    ends, net: e and the power of φ₁, at the few frames where that is not 0.
    constant: what the maxima add to the log-likelihood.
    """

    e: Array
    weights: Array
    ends: Array
    net: Array
    constant: float


class FixedGaussians(Likelihood):
    """For parameters with the Gaussians of `anchor`. Of the gradient, only the part by the flux holds."""

    def __init__(self, free: Likelihood, anchor: Parameters) -> None:
        coefficients = free.coefficients(anchor)
        super().__init__(free.blocks.then(partial(_values, coefficients), len(anchor.flux) + 1), free.blur)
        self.log_b, self.n_monomials = anchor.balance[0], coefficients.shape[1]

    def statistics(self, at: Parameters) -> Statistics:
        ratio = np.exp(at.balance[0] - self.log_b)
        return self.blocks.sum(partial(_statistics, ratio, at.coupling, self.n_monomials))


def _values(coefficients: Array, pairs: Pairs) -> _Values:
    e, ends = coefficients @ pairs.monomials, np.flatnonzero(pairs.net)
    top = exponentiate(e)
    return _Values(e, pairs.weights, e[:, ends], pairs.net[ends], 2 * float(pairs.arrivals @ top))


def _statistics(ratio: Array, coupling: Array, n_monomials: int, values: _Values) -> Statistics:
    """Only b has changed, by `ratio`, so s = e(x)ᵀ (K ∘ ratio ratioᵀ) e(y) and φ₁ = ratio · e."""
    e, w, both = values.e, values.weights, np.outer(ratio, ratio)
    lag, work = e.shape[1] - len(w), scratch("work", *e.shape)
    first, second = e[:, : len(w)], work[:, lag:]
    s = np.einsum("it,it->t", first, np.matmul(coupling * both, e[:, lag:], out=second))
    work[:, :lag] = 0
    np.multiply(first, w / s, out=second)
    products, phi = both * inner(work.T, e.T), ratio @ values.ends
    counts, moments = coupling * products, np.zeros((len(e), n_monomials))
    moments[:, 0] = counts.sum(axis=0) + counts.sum(axis=1) + ratio * (values.ends @ (values.net / phi))
    value = w @ np.log(s) + values.net @ np.log(phi) + values.constant
    return Statistics(float(w.sum()), float(value), products, moments)
