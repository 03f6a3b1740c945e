"""The Gaussian Markov transition model: s(x, y) = χ(x)ᵀ W χ(y) / Z, with χ a vector of Gaussian densities."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from slowmodes.arrays import Array, Seed, inner, symmetric
from slowmodes.data.chart import Chart
from slowmodes.data.passes import sum_frames
from slowmodes.data.trajectories import Trajectories
from slowmodes.data.units import Clock
from slowmodes.errors import InputError, whole_number
from slowmodes.gmtm import simulation
from slowmodes.gmtm.cells import Cells
from slowmodes.gmtm.fit import Convergence
from slowmodes.gmtm.flux import Parameters
from slowmodes.gmtm.gaussians import Gaussians
from slowmodes.gmtm.likelihood import Likelihood
from slowmodes.gmtm.statistics import pair_pass
from slowmodes.kinetics.chain import Chain, reciprocal
from slowmodes.kinetics.model import KineticModel


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class GMTMModel(KineticModel):
    """Densities are over the columns that the model uses: all but constant and redundant ones.

    gaussians: in the chart's standardised coordinates. `means` and `covariances` are in the data's units.
    cell_centers: those of the cells on which states are found; None finds them when first needed.
    convergence: how the fit ended.
    scores: the held-out score of each number of Gaussians and start that was tried, as columns of a table.
    """

    gaussians: Gaussians
    cell_centers: Array | None = None
    convergence: Convergence | None = None
    scores: dict[str, Array] = field(default_factory=dict)

    @classmethod
    def from_parameters(
        cls, W: Any, means: Any, covariances: Any, *, lag: int = 1, dt: float = 1.0, time_unit: str = "frames"
    ) -> Self:
        """The model with symmetric, non-negative W (m, m), means (m, d) and covariances (m, d, d).

        The scale of W does not matter. In one dimension, means and variances may be flat.
        """
        W, means, covariances = (np.asarray(a, dtype=float) for a in (W, means, covariances))
        m = len(np.atleast_1d(means))
        means = means.reshape(m, -1)
        d = means.shape[1]
        if W.shape != (m, m) or covariances.size != m * d * d:
            raise InputError(
                f"{m} means of {d} column(s) need W of shape {m, m} and covariances of shape {m, d, d}."
            )
        covariances = covariances.reshape(m, d, d)
        if not all(np.isfinite(a).all() for a in (W, means, covariances)):
            raise InputError("W, the means and the covariances must be finite.")
        if W.min() < 0 or not W.any(axis=1).all() or not np.allclose(W, W.T, rtol=1e-8, atol=0):
            raise InputError("W must be symmetric and non-negative, with no row of zeros.")
        if not np.allclose(covariances, covariances.mT) or np.linalg.eigvalsh(covariances).min() <= 0:
            raise InputError("Each covariance must be symmetric and positive definite.")
        scale = (means.var(axis=0) + covariances.mean(axis=0).diagonal()) ** -0.5
        chart = replace(Chart.plain(d), keep=np.arange(d), shift=means.mean(axis=0), scale=scale)
        gaussians = Gaussians.of(chart(means), covariances * scale * scale[:, None])
        flux = Parameters.from_weights(symmetric(W), gaussians).flux
        clock = Clock(dt, time_unit)
        return cls(chart=chart, lag=lag, clock=clock, flux=flux, gaussians=gaussians, n_processes=m)

    @cached_property
    def parameters(self) -> Parameters:
        return Parameters(self.flux, self.gaussians)

    def with_parameters(self, parameters: Parameters) -> Self:
        return replace(
            self,
            flux=parameters.flux,
            gaussians=parameters.gaussians,
            cell_centers=None,
            convergence=None,
            scores={},
        )

    @property
    def n_gaussians(self) -> int:
        return len(self.flux)

    @property
    def means(self) -> Array:
        return self.gaussians.means / self.chart.scale + self.chart.shift

    @property
    def covariances(self) -> Array:
        return self.gaussians.covariances / np.outer(self.chart.scale, self.chart.scale)

    @property
    def W(self) -> Array:
        """Scaled so that Z = 1."""
        return self.parameters.weights() / np.exp(self.log_jacobian)

    @property
    def log_jacobian(self) -> float:
        """What a log density in the chart's coordinates gains in the data's."""
        return float(np.log(self.chart.scale).sum())

    @property
    def width(self) -> int:
        return self.n_gaussians + self.chart.width**2 // 2

    @property
    def overlap(self) -> Array:
        return self.parameters.balance[1]

    @cached_property
    def spectrum(self) -> tuple[Array, Array]:
        values, vectors = self.parameters.spectrum()
        return values[: self.n_processes], vectors[:, : self.n_processes]

    def gamma(self, frames: Array) -> Array:
        return self.parameters.evaluate(self.chart(frames))[0].T

    def weight_factors(self, data: Trajectories) -> tuple[Array, float]:
        gram = sum_frames(partial(_gram, self), data, width=self.width)
        u = self.populations * reciprocal(gram.sum(axis=1))
        for _ in range(100):
            u *= (change := self.populations * reciprocal(gram @ u))
            if np.abs(change[u > 0] - 1).max(initial=0) < 1e-9:
                break
        u /= (gram @ u).sum()
        return u, float(np.abs(gram @ u - self.populations).sum() / 2)

    def stationary_density(self, x: Any) -> Array:
        """π = φ₁², which is a Gaussian mixture."""
        return np.exp(2 * self.parameters.evaluate(self.chart(self.chart.frames(x)))[1] + self.log_jacobian)

    def log_likelihood(self, X: Any) -> float:
        """Σ log p(y | x) over all pairs of frames one lag apart."""
        data = self.chart.matching(X)
        blocks = pair_pass(data, self.lag_in(data), self.chart, self.n_gaussians, keep=False)
        sums = Likelihood(blocks, np.zeros(self.chart.width)).statistics(self.parameters)
        return sums.log_likelihood + sums.weight * self.log_jacobian

    def sample(self, n: int, seed: Seed = 0) -> Array:
        """`n` independent points from the stationary density."""
        rng = np.random.default_rng(seed)
        return self.chart.inverse(simulation.equilibrium(self.parameters, whole_number("n", n), rng))

    def simulate(self, n_frames: int, n_runs: int = 1, *, start: Any = None, seed: Seed = 0) -> Trajectories:
        """Runs with frames one lag apart, from equilibrium or from `start`: a point, or one a run."""
        rng, shape = np.random.default_rng(seed), (whole_number("n_runs", n_runs), self.chart.width)
        if start is None:
            first = simulation.equilibrium(self.parameters, n_runs, rng)
        else:
            first = np.broadcast_to(self.chart(self.chart.frames(start)), shape)
        runs = simulation.simulate(self.parameters, first, whole_number("n_frames", n_frames), rng)
        names = [self.chart.names[column] for column in self.chart.sources]
        data = Trajectories(
            [self.chart.inverse(run) for run in runs], names=names, periodic=self.chart.ranges() or False
        )
        clock = Clock() if self.time_unit == "frames" else Clock(self.lag_time, self.time_unit)
        return data.replace(clock=clock, named=self.chart.named)

    @cached_property
    def _cells(self) -> Cells:
        return Cells(self.parameters, self.cell_centers)

    @property
    def cell_positions(self) -> Array:
        return self._cells.centers

    def with_fixed_cells(self) -> Self:
        return replace(self, cell_centers=self._cells.centers)

    def locate(self, frames: Array) -> Array:
        return self._cells.locate(self.chart(frames))

    def chain_of(self, other: Self) -> Chain:
        return Chain(self._cells.flux(other.parameters), other.lag_time)

    def equilibrium_points(self) -> tuple[Array, Array]:
        points, weights = simulation.stratified(self.parameters, 4000, np.random.default_rng(0))
        frames = np.zeros((len(points), len(self.chart.names)))
        frames[:, self.chart.sources] = self.chart.inverse(points)
        return frames, weights


def _gram(model: GMTMModel, frames: Array) -> Array:
    gamma = model.gamma(frames)
    return inner(gamma, gamma)
