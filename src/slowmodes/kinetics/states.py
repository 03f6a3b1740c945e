"""Metastable states: their populations, the times between them, and the state of any frame."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from slowmodes.arrays import Array, Frozen
from slowmodes.data.mapping import by_run, gathered, map_frames, map_like
from slowmodes.data.trajectories import Trajectories
from slowmodes.errors import InputError, Note, index_below
from slowmodes.kinetics.chain import Chain, reciprocal
from slowmodes.kinetics.pathways import Pathways, transition_paths
from slowmodes.kinetics.pcca import pcca

if TYPE_CHECKING:
    from slowmodes.kinetics.model import KineticModel

METASTABLE = np.exp(-1)  # a state outlasts the lag
_LOST = 1e-3  # of a state's population


@dataclass(frozen=True, eq=False, repr=False)
class States(Frozen):
    """Metastable states of a model, numbered from the most populated.

    cell_memberships: the fuzzy membership of each cell, (cells, states); 0 for a dropped cell.
        The cells of an MSM are its microstates, under the user's own labels.
    """

    model: "KineticModel"
    cell_memberships: Array
    notes: tuple[Note, ...] = ()

    def __len__(self) -> int:
        return self.cell_memberships.shape[1]

    def __repr__(self) -> str:
        return f"<States: populations {', '.join(f'{p:.3g}' for p in self.populations)}>"

    @cached_property
    def cell_states(self) -> Array:
        """The crisp state of each cell; −1 for a dropped one."""
        return np.where(self.cell_memberships.any(axis=1), self.cell_memberships.argmax(axis=1), -1)

    @property
    def indicators(self) -> Array:
        """(cells, states): 1 where the cell is in the crisp state."""
        return (self.cell_states[:, None] == np.arange(len(self))).astype(float)

    @cached_property
    def cell_cores(self) -> Array:
        """As `cell_states`, with −1 also for the cells on the way between states."""
        return np.where(self._relative_memberships >= 0.8, self.cell_states, -1)

    @cached_property
    def _relative_memberships(self) -> Array:
        """Each cell's lead over the next state, against that of its state's median frame."""
        ordered, weights = (
            np.sort(np.pad(self.cell_memberships, [(0, 0), (1, 0)]), axis=1),
            self.model.chain.populations,
        )
        lead = ordered[:, -1] - ordered[:, -2]
        usual = [np.quantile(lead[s], 0.5, weights=weights[s], method="inverted_cdf") for s in self.sets]
        return lead / np.maximum(usual, 1e-12)[self.cell_states]

    @property
    def sets(self) -> list[Array]:
        """The cells of each state."""
        return [np.flatnonzero(self.cell_states == state) for state in range(len(self))]

    @property
    def populations(self) -> Array:
        return self.populations_in(self.model.chain)

    @property
    def fuzzy_populations(self) -> Array:
        return self.model.chain.populations @ self.cell_memberships

    @property
    def free_energies(self) -> Array:
        """In kT, above the most populated state."""
        return np.log(self.populations.max() / self.populations)

    @property
    def metastability(self) -> Array:
        """For each state, the probability of still being in it one lag later, beyond that of chance."""
        chain, populations, member = self.model.chain, self.populations, self.indicators
        staying = (member * (chain.flux @ member)).sum(axis=0) / populations
        return (staying - populations) / np.maximum(1 - populations, 1e-300)

    @property
    def sharpness(self) -> float:
        """The share of a slow eigenfunction's variance that lies between the states, for the worst one."""
        chain = self.model.chain
        weighted = chain.spectrum(len(self) - 1)[1] * chain.populations[:, None]
        between = sum(
            weighted[cells].sum(axis=0) ** 2 / p for cells, p in zip(self.sets, self.populations, strict=True)
        )
        return float(np.min(between, initial=1.0))

    @cached_property
    def mfpt(self) -> Array:
        """Mean first passage times [from, to], starting from equilibrium within the state."""
        return self.mfpt_in(self.model.chain)

    @property
    def rates(self) -> Array:
        """1 / mfpt, and 0 on the diagonal."""
        return reciprocal(self.mfpt.ravel()).reshape(self.mfpt.shape)

    @property
    def exit_times(self) -> Array:
        """The mean first passage time from each state to all the others together."""
        others = ((self.cell_states >= 0) & (self.cell_states != k) for k in range(len(self)))
        each = zip(self.sets, others, strict=True)
        return np.array([self.model.passage_time(own, rest) if rest.any() else np.nan for own, rest in each])

    @property
    def entry_times(self) -> Array:
        """The mean first passage time to each state from all the others together."""
        return self.populations @ self.mfpt / np.where(len(self) > 1, 1 - self.populations, np.nan)

    def populations_in(self, chain: Chain) -> Array:
        """The populations of these states in another chain on the same cells, such as a replicate's."""
        return np.array([chain.populations[cells].sum() for cells in self.sets])

    def lost_in(self, populations: Array) -> Array:
        """Whether each state is as good as absent from other populations of the same states."""
        return populations <= _LOST * self.populations

    def mfpt_in(self, chain: Chain) -> Array:
        """The passage times in another chain on the same cells; NaN for a state that it has lost."""
        times = np.full((len(self), len(self)), np.nan)
        kept = ~self.lost_in(self.populations_in(chain))
        present = [(k, cells) for k, cells in enumerate(self.sets) if kept[k]]
        for target, cells in present:
            each = np.nan_to_num(chain.passage_times(cells))
            for source, origin in present:
                times[source, target] = np.average(each[origin], weights=chain.populations[origin])
        return times

    def pathways(self, source: int, target: int) -> Pathways:
        """The committor, the reactive flux and the main routes from one state to another."""
        start = self.sets[index_below("source", source, len(self))]
        end = self.sets[index_below("target", target, len(self))]
        return transition_paths(self.model.chain, start, end, self.cell_states)

    def assign(self, X: Any) -> Any:
        """The state of each frame, as one integer array for each run; −1 outside the connected set."""
        data = self.model.chart.matching(X)
        return by_run(X, data, gathered(data, self._of_frames, self.model.width)[:, 0])

    def labels(self, X: Any) -> Trajectories:
        """`assign`, as `Trajectories` of one column, which may stay on disk."""
        return map_frames(self.model.chart.matching(X), self._of_frames, ["state"], width=self.model.width)

    def memberships(self, X: Any) -> Any:
        """The fuzzy membership of each frame, (frames, states), as the kind of thing that X is."""
        table = np.vstack([self.cell_memberships, np.zeros(len(self))])
        names = [f"state{k}" for k in range(len(self))]
        return map_like(X, self.model.chart.matching(X), partial(by_cell, self.model, table), names)

    def _of_frames(self, frames: Array) -> Array:
        return by_cell(self.model, np.append(self.cell_states, -1).astype(np.int16)[:, None], frames)


def states_of(states: Any, model: "KineticModel | None" = None) -> States:
    """An argument that must be states, and on the cells of `model` if one is given."""
    if not isinstance(states, States):
        raise InputError(f"Give states, as from model.metastable_states(n), not a {type(states).__name__}.")
    if model is not None:
        ours, theirs = model.cell_positions, states.model.cell_positions
        alike = ours is None or theirs is None or np.array_equal(ours, theirs)
        if not alike or len(states.cell_states) != len(model.chain.populations):
            raise InputError("These states are of a model with other cells. Find them on this model.")
    return states


def find_states(model: "KineticModel", n: int) -> States:
    """PCCA+ into `n` states, or into as many as leave none empty."""
    chain = model.chain
    values, vectors = chain.spectrum(n - 1)
    memberships = np.ones((len(chain.active), 1))
    for count in range(int((values > 1e-6).sum()) + 1, 1, -1):
        found = pcca(vectors[chain.active, : count - 1])
        if len(np.unique(found.argmax(axis=1))) == count:
            memberships = found
            break
    populations = np.bincount(memberships.argmax(axis=1), chain.populations[chain.active])
    table = np.zeros((len(chain.populations), len(populations)))
    table[chain.active] = memberships[:, np.argsort(-populations, kind="stable")]
    states = States(model, table)
    if len(states) < n:
        message = (
            f"{n} states were asked for, but PCCA+ fills only {len(states)}. There may be no more; "
            "or, where timescales are close, a larger number may fit."
        )
    elif n > 1 and min(states.metastability.min(), values[-1]) < METASTABLE:
        message = (
            f"Some of the {n} states are not metastable: they mix within about one lag, "
            "or overlap. Use fewer."
        )
    else:
        return states
    return States(model, states.cell_memberships, (Note("too_many_states", message),))


def by_cell(model: "KineticModel", table: Array, frames: Array) -> Array:
    """The row of `table` for the cell of each frame. Cell −1 is its last row."""
    return table.take(model.locate(frames), axis=0)
