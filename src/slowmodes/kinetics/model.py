"""The one kinetic model: memberships γ(x) that sum to 1, and a symmetric flux F with row sums f.

    p(y | x) = π(y) Σ_ij γ_i(x) K_ij γ_j(y),   K = F / ffᵀ

In a GMTM, γ is smooth. In an MSM, it is the indicator of a bin (Appendix I).
"""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from scipy import sparse

from slowmodes.arrays import Array
from slowmodes.data.mapping import by_run, gathered, map_frames
from slowmodes.data.trajectories import Trajectories
from slowmodes.errors import InputError, one_of, whole_number
from slowmodes.kinetics import observables
from slowmodes.kinetics.chain import Chain, advance, reciprocal
from slowmodes.kinetics.graph import SMALL
from slowmodes.kinetics.pathways import Pathways, transition_paths
from slowmodes.kinetics.states import States, find_states, states_of
from slowmodes.tica.model import SlowModel

_DENSITY_POWER = {"transfer": 0.0, "symmetrised": 0.5, "propagator": 1.0}


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class KineticModel(SlowModel):
    """What follows from memberships and a flux. Arguments named x are points; X is any data that `fit` takes.

    flux: F, the equilibrium probability of each pair of memberships one lag apart.
    n_processes: how many slow processes to report, at most.
    dropped_share: the share of the fitted frames that lay outside the connected set.
    """

    flux: Any
    n_processes: int = 10
    dropped_share: float = 0.0

    @abstractmethod
    def gamma(self, frames: Array) -> Any:
        """γ of checked frames, (frames, memberships), dense or sparse."""

    @property
    @abstractmethod
    def overlap(self) -> Any:
        """H = ∫ γγᵀ π dx."""

    @property
    @abstractmethod
    def spectrum(self) -> tuple[Array, Array]:
        """The slow eigenvalues, and the columns c of K H c = λ c with cᵀHc = 1, so that r(x) = γ(x)·c."""

    @abstractmethod
    def stationary_density(self, x: Any) -> Array:
        """π at each point."""

    @abstractmethod
    def locate(self, frames: Array) -> Array:
        """The cell of each checked frame; −1 for none."""

    @abstractmethod
    def equilibrium_points(self) -> tuple[Array, Array]:
        """A few thousand frames and their weights, which stand for π and cover its rare states."""

    @abstractmethod
    def chain_of(self, other: Self) -> Chain:
        """The dynamics of a like model, such as a bootstrap replicate, on this model's cells."""

    @property
    @abstractmethod
    def cell_positions(self) -> Array | None:
        """The centres that define the cells; None where the data are labels."""

    def with_fixed_cells(self) -> Self:
        """A copy that carries its cells, if they would otherwise be found again when it is loaded."""
        return self

    @cached_property
    def chain(self) -> Chain:
        """This model as a Markov chain on cells, from which states, rates and pathways are computed."""
        return self.chain_of(self)

    @cached_property
    def populations(self) -> Array:
        """f: the equilibrium mean of each membership."""
        return self.flux @ np.ones(self.flux.shape[0])

    @cached_property
    def coupling(self) -> Any:
        """K = F / ffᵀ."""
        inverse = sparse.diags_array(reciprocal(self.populations))
        return inverse @ self.flux @ inverse

    @property
    def eigenvalues(self) -> Array:
        return self.spectrum[0]

    def project(self, frames: Array) -> Array:
        return self.combine(self.spectrum[1], frames)

    def combine(self, coefficients: Array, frames: Array) -> Array:
        """γ·coefficients, for checked frames."""
        return self.gamma(frames) @ coefficients

    def memberships(self, x: Any) -> Array:
        """γ at each point, (points, memberships)."""
        gamma = self.gamma(self.chart.frames(x))
        return gamma.toarray() if sparse.issparse(gamma) else gamma

    def eigenfunctions(self, x: Any, operator: str = "transfer", *, stationary: bool = False) -> Array:
        """Table I: r of the "transfer" operator, r√π of the "symmetrised" one, rπ of the "propagator".

        The columns match `eigenvalues`. With `stationary`, that of eigenvalue 1 comes first.
        """
        one_of("operator", operator, *_DENSITY_POWER)
        values = self.transform(x)
        if stationary:
            values = np.column_stack([np.ones(len(values)), values])
        power = _DENSITY_POWER[operator]
        return values * self.stationary_density(x)[:, None] ** power if power else values

    def transition_density(self, x: Any, y: Any, steps: int = 1) -> Array:
        """p(y | x) after `steps` lags, for each x and each y: (len(x), len(y))."""
        ahead = self.propagate(self.memberships(x).T, [whole_number("steps", steps)])[0]
        return self.combine(ahead, self.chart.frames(y)).T * self.stationary_density(y)

    def propagate(self, start: Array, steps: Any) -> list[Array]:
        """K (HK)^(n−1) · start, for each n ≥ 1 in `steps`. From a mean of γ, it gives ρ / π = γ·result."""
        results, now, reached = {}, self.coupling @ start, 1
        for n in sorted({whole_number("steps", n) for n in steps}):
            results[n] = now = advance(self._step, now, n - reached)
            reached = n
        return [results[n] for n in steps]

    @cached_property
    def _step(self) -> Any:
        step = self.coupling @ self.overlap
        return step.toarray() if sparse.issparse(step) and step.shape[0] <= SMALL else step

    def metastable_states(self, n: int) -> States:
        """`n` states by PCCA+. If that would leave one empty there are fewer, with a warning."""
        states = find_states(self, whole_number("n", n))
        for note in states.notes:
            note.warn()
        return states

    def cells(self, X: Any) -> Any:
        """The cell of each frame, as one integer array for each run."""
        data = self.chart.matching(X)
        return by_run(
            X, data, gathered(data, partial(_as_column, self), self.width, "Assigning frames")[:, 0]
        )

    def cell_labels(self, data: Trajectories) -> Trajectories:
        return map_frames(data, partial(_as_column, self), ["cell"], label="Assigning frames")

    def cells_where(self, X: Any, chosen: Any) -> Array:
        """The cells in which most frames are `chosen`, a truth value for each frame arranged as X is."""
        return observables.cells_where(self, self.chart.matching(X), chosen)

    def passage_time(self, source: Any, target: Any) -> float:
        """The mean first passage time between two sets of cells, from equilibrium within the source."""
        return self.chain.passage_time(source, target)

    def committor(self, source: Any, target: Any) -> Array:
        """For each cell, the probability of reaching the target before the source."""
        return self.chain.committor(source, target)

    def pathways(self, source: Any, target: Any, via: States | None = None) -> Pathways:
        """The reactive flux between two sets of cells, with its routes told in the states `via`."""
        return transition_paths(
            self.chain, source, target, None if via is None else states_of(via, self).cell_states
        )

    def weights(self, X: Any) -> Any:
        """The equilibrium weight of each frame, as one array for each run. Together they sum to 1."""
        data = self.chart.matching(X)
        return by_run(X, data, self._weights(data))

    def _weights(self, data: Trajectories) -> Array:
        return gathered(data, partial(self.combine, self._covering_factors(data)), self.width)

    @abstractmethod
    def weight_factors(self, data: Trajectories) -> tuple[Array, float]:
        """u ≥ 0 such that frames weighted by w = γ·u have Σ w γ = f, and the share of f that they miss."""

    def _covering_factors(self, data: Trajectories) -> Array:
        u, missed = self.weight_factors(data)
        observables.check_covered(missed)
        return u

    def weighted_sums(
        self, data: Trajectories
    ) -> tuple[Callable[[Array, Array], Array], Callable[[Array], Array]]:
        """A statistic of frames and their values a, and the function that turns its sum into Σ w γ a."""
        return partial(_weighted_sum, self, self._covering_factors(data)), np.asarray

    def expectation(self, X: Any, observable: Any) -> Any:
        """The equilibrium mean of an observable, given for each frame and arranged as X is."""
        mean = observables.loadings(self, self.chart.matching(X), observable).sum(axis=0)
        return float(mean[0]) if len(mean) == 1 else mean

    def correlation(self, X: Any, observable: Any, steps: Any, other: Any = None) -> Array:
        """E[a(0) b(nτ)] at equilibrium, for each n in `steps`. `other` is b, which is a by default."""
        return observables.correlation(
            self, self.chart.matching(X), observable, other, np.atleast_1d(steps).tolist()
        )

    def relaxation(self, X: Any, observable: Any, start: Any, steps: Any) -> Array:
        """E[a(nτ)] for each n in `steps`, from equilibrium among the frames where `start` is true."""
        data, steps = self.chart.matching(X), np.atleast_1d(steps).tolist()
        share = observables.loadings(self, data, start).sum()
        if not share > 0:
            raise InputError("No connected frame is chosen as the start.")
        return observables.correlation(self, data, start, observable, steps) / share


def _as_column(model: KineticModel, frames: Array) -> Array:
    return model.locate(frames).astype(np.int32)[:, None]


def _weighted_sum(model: KineticModel, u: Array, frames: Array, values: Array) -> Array:
    gamma = model.gamma(frames)
    return gamma.T @ (values * (gamma @ u)[:, None])
