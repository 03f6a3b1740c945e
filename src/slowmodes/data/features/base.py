"""A feature set is what the user asks for. On a given topology it becomes columns, and a measure of them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import ClassVar, Protocol

import mdtraj as md
import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.md_files import take_atoms
from slowmodes.data.topology import System


@dataclass(frozen=True)
class Column:
    """One feature, in enough detail for another program to compute it.

    kind: "cos" or "sin" of `parameter` times a torsion; "distance" by the minimum image; "span", a distance
        within a molecule made whole; "contact" with the radius `parameter`; "position"; or "custom".
    atoms: their indices in the topology, from 0.
    """

    name: str
    residues: tuple[str, ...]
    kind: str
    atoms: tuple[int, ...] = ()
    parameter: float = 1.0


class Measure(Protocol):
    """From frames of the sorted `atoms`, which it may change, to a (frames, columns) array."""

    @property
    def atoms(self) -> Array: ...

    def __call__(self, frames: md.Trajectory) -> Array: ...


@dataclass(frozen=True)
class Bound:
    """A feature set on one topology. `spec` recreates it; `constants` are what else its values depend on."""

    columns: list[Column]
    measure: Measure
    spec: str | None
    constants: Array | None = None


@dataclass(frozen=True)
class FeatureSet(ABC):
    """Fields named in `selections` are written in order after `word`; the rest as name=value."""

    word: ClassVar[str]
    selections: ClassVar[tuple[str, ...]] = ("selection",)

    @abstractmethod
    def bind(self, system: System) -> Bound: ...

    def __str__(self) -> str:
        changed = {f.name: value for f in fields(self) if (value := getattr(self, f.name)) != f.default}
        given = [changed.pop(name) for name in self.selections if name in changed]
        return ":".join([self.word, *given, *(f"{name}={value}" for name, value in changed.items())])


class Calculator:
    """Several measures side by side, on frames that hold just the atoms that any of them needs."""

    def __init__(self, measures: Sequence[Measure], width: int) -> None:
        self.measures, self.width = list(measures), width
        self.atoms = np.unique(np.concatenate([measure.atoms for measure in measures]))

    def __call__(self, frames: md.Trajectory) -> Array:
        if len(self.measures) == 1:
            return self.measures[0](frames)
        return np.hstack([m(take_atoms(frames, np.searchsorted(self.atoms, m.atoms))) for m in self.measures])
