"""Features computed by the user's own function."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import mdtraj as md
import numpy as np

from slowmodes import limits
from slowmodes.arrays import Array
from slowmodes.data.features.base import Bound, Column, FeatureSet
from slowmodes.data.imaging import Imaging
from slowmodes.data.md_files import take_atoms
from slowmodes.data.topology import System
from slowmodes.errors import InputError


@dataclass(frozen=True)
class Custom(FeatureSet):
    """`function` of an `mdtraj.Trajectory` of the selected atoms, with molecules made whole.

    It is called on chunks of frames, and returns one number or one row for each frame.
    """

    function: Callable[[md.Trajectory], Any]
    selection: str = "all"
    names: Sequence[str] | None = None

    def bind(self, system: System) -> Bound:
        chosen = system.select(self.selection)
        atoms = system.with_path(chosen)
        everything = len(chosen) == system.topology.n_atoms
        topology = system.topology if everything else system.topology.subset(chosen)
        measure = _Function(self, atoms, np.searchsorted(atoms, chosen), system.imaging(atoms), topology)
        width = measure.evaluate(system.first.frame(0, atoms)).shape[1]
        limits.FEATURES.check(width)
        names = [f"{self}_{i}" for i in range(width)] if self.names is None else list(self.names)
        if len(names) != width:
            raise InputError(f"The function {self} returns {width} column(s), but has {len(names)} name(s).")
        measure.width = width
        return Bound([Column(str(name), (), "custom") for name in names], measure, None)

    def __str__(self) -> str:
        name = getattr(self.function, "__name__", "")
        return name if name.isidentifier() else "custom"


@dataclass
class _Function:
    custom: Custom
    atoms: Array
    kept: Array
    imaging: Imaging
    topology: md.Topology
    width: int = 0

    def evaluate(self, frames: md.Trajectory) -> Array:
        self.imaging.gather(frames)
        frames = take_atoms(frames, self.kept)
        frames.topology = self.topology
        count, result = len(frames), self.custom.function(frames)
        try:
            values = np.asarray(result, dtype=np.float32)
        except (TypeError, ValueError) as error:
            raise InputError(f"The function {self.custom} must return one array of numbers.") from error
        if values.shape[:1] != (count,) or not values.size:
            raise InputError(
                f"The function {self.custom} must return one number or one row for each frame, "
                f"but for {count} frame(s) it returned the shape {values.shape}."
            )
        return values.reshape(count, -1)

    def __call__(self, frames: md.Trajectory) -> Array:
        values = self.evaluate(frames)
        if values.shape[1] != self.width:
            raise InputError(
                f"The function {self.custom} returned {self.width} column(s) at first and then "
                f"{values.shape[1]}. It must always return the same number."
            )
        return values
