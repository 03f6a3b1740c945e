"""The algorithms of the paper, in its own coordinates (G2): EM with a (1+1) evolution strategy.

They are the cross-check and the baseline. The Gibbs sampler, in `gibbs`, shares these pieces.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.progress import track
from slowmodes.gmtm.fit import Convergence
from slowmodes.gmtm.flux import Parameters, top_eigenvector
from slowmodes.gmtm.gaussians import Gaussians, exponentiate, triangle
from slowmodes.gmtm.likelihood import Likelihood
from slowmodes.gmtm.statistics import Pairs, Statistics, statistics


def to_theta(at: Parameters) -> Array:
    """(G2): log W_ij − log W_mm, the means, and Ψ = L⁻¹ of (G1) with the logarithm of its diagonal."""
    rows, columns = triangle(at.gaussians.means.shape[1])
    log_w = np.log(at.weights()[triangle(len(at.flux))])
    psi = np.linalg.inv(at.gaussians.factors)[:, rows, columns]
    psi[:, rows == columns] = np.log(psi[:, rows == columns])
    return np.concatenate([log_w[:-1] - log_w[-1], np.hstack([at.gaussians.means, psi]).ravel()])


@dataclass(frozen=True)
class Point:
    """The model at θ: W, the Gaussians, the eigenvalues of WB with Z last, and b₁."""

    weights: Array
    gaussians: Gaussians
    eigenvalues: Array
    b: Array

    @classmethod
    def at(cls, theta: Array, m: int, d: int) -> "Point":
        (i, j), (rows, columns) = triangle(m), triangle(d)
        weights, psi = np.empty((m, m)), np.zeros((m, d, d))
        weights[i, j] = weights[j, i] = np.exp(np.append(theta[: len(i) - 1], 0))
        shapes = theta[len(i) - 1 :].reshape(m, -1)
        psi[:, rows, columns] = np.where(
            rows == columns, np.exp(np.minimum(shapes[:, d:], 50)), shapes[:, d:]
        )
        gaussians = Gaussians(shapes[:, :d], np.linalg.inv(psi))
        return cls(weights, gaussians, *top_eigenvector(weights, np.exp(gaussians.overlaps[0])))

    def parameters(self) -> Parameters:
        return Parameters.from_weights(self.weights, self.gaussians)


@dataclass(frozen=True)
class Ends:
    """The monomials of the first and last τ frames of each run, and the power of φ₁ at each."""

    monomials: Array
    net: Array

    @classmethod
    def of(cls, blocks: Any) -> "Ends":
        monomials, net = zip(*blocks.sum(_ends), strict=True)
        return cls(np.hstack(monomials), np.concatenate(net))


def complete_log_likelihood(point: Point, counts: Array, moments: Array, ends: Ends) -> float:
    """(H1) given counts and moments of the latent pairs, and so (H4) given their expectations."""
    coefficients = point.gaussians.coefficients()
    chi = coefficients @ ends.monomials
    top = exponentiate(chi)
    log_phi = np.log(point.b @ chi) + top
    pairs = np.vdot(counts, np.log(point.weights / point.eigenvalues[-1]))
    return float(pairs + np.vdot(coefficients, moments) + ends.net @ log_phi)


def expectation_maximisation(
    likelihood: Likelihood, start: Parameters, n_em: int, n_es: int, rng: np.random.Generator
) -> tuple[Parameters, Convergence]:
    """Algorithm 3. The paper has M_em = 500 and M_es = 2,000."""
    shape, theta, ends = start.gaussians.means.shape, to_theta(start), Ends.of(likelihood.blocks)
    history = []
    for _ in track(range(n_em), "EM", n_em):
        point = Point.at(theta, *shape)
        sums = likelihood.blocks.sum(partial(_expectations, point.gaussians.coefficients(), point.weights))
        q = partial(
            complete_log_likelihood, counts=point.weights * sums.products, moments=sums.moments, ends=ends
        )

        # Algorithm 2: the (1+1) evolution strategy with the 1/5 success rule.
        best, step = q(point), 1.0
        for _ in range(n_es):
            trial = theta + step * rng.standard_normal(len(theta))
            if (value := q(Point.at(trial, *shape))) >= best:
                theta, best, step = trial, value, 1.5 * step
            else:
                step *= 1.5**-0.25
        at = Point.at(theta, *shape).parameters()
        history.append(likelihood.statistics(at).log_likelihood / sums.weight)
    settled = len(history) > 5 and history[-1] - history[-6] < 5e-6
    return at, Convergence(settled, n_em, history[-1], np.nan, np.array(history))


def _expectations(coefficients: Array, weights: Array, pairs: Pairs) -> Statistics:
    """(H5). The end frames enter Q directly, not through the moments."""
    return statistics(coefficients, weights, replace(pairs, net=np.zeros_like(pairs.net)))


def _ends(pairs: Pairs) -> list[tuple[Array, Array]]:
    return [(pairs.monomials[:, pairs.net != 0], pairs.net[pairs.net != 0])]
