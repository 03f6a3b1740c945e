"""A model's frames, assigned to its cells once, for the many steps that need no more than the cells."""

from dataclasses import dataclass, replace
from functools import cached_property

from slowmodes.data.trajectories import Trajectories
from slowmodes.kinetics.model import KineticModel
from slowmodes.kinetics.states import States
from slowmodes.msm.model import MSMModel


@dataclass(frozen=True, eq=False)
class Assigned:
    """`tics` are the frames that `model` takes, and `cells` the cell of each."""

    model: KineticModel
    tics: Trajectories
    cells: Trajectories

    @cached_property
    def of_cells(self) -> MSMModel:
        return MSMModel.on_cells_of(self.model)

    @property
    def quickest(self) -> tuple[KineticModel, Trajectories]:
        """A model and data that give the same memberships. Those of an MSM follow from the cells."""
        return (self.of_cells, self.cells) if isinstance(self.model, MSMModel) else (self.model, self.tics)

    def on_cells(self, states: States) -> States:
        """The model's states, made to take `cells` for data."""
        return replace(states, model=self.of_cells)
