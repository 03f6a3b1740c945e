"""Cosines and sines of backbone and side-chain torsions."""

from dataclasses import dataclass

import mdtraj as md
import numpy as np

from slowmodes import limits
from slowmodes.arrays import Array
from slowmodes.data.features.base import Bound, Column, FeatureSet
from slowmodes.data.topology import System
from slowmodes.errors import InputError

# Half a turn of these only swaps the names of like atoms. It is slow, and it is no process.
_TWOFOLD = {("ASP", "chi2"), ("GLU", "chi3"), ("PHE", "chi2"), ("TYR", "chi2")}


@dataclass(frozen=True)
class Backbone(FeatureSet):
    """cos and sin of φ and ψ, for each residue that has a selected atom."""

    word = "backbone"
    selection: str = "all"

    def bind(self, system: System) -> Bound:
        return _bind(system, self.selection, ("phi", "psi"), str(self))


@dataclass(frozen=True)
class Sidechains(FeatureSet):
    """cos and sin of χ1 to χ4, for each residue that has a selected atom; of 2χ for symmetric groups."""

    word = "sidechains"
    selection: str = "all"

    def bind(self, system: System) -> Bound:
        return _bind(system, self.selection, ("chi1", "chi2", "chi3", "chi4"), str(self))


@dataclass(frozen=True)
class _Torsions:
    atoms: Array
    quartets: Array
    multiples: Array

    def __call__(self, frames: md.Trajectory) -> Array:
        angles = md.compute_dihedrals(frames, self.quartets) * self.multiples
        return np.stack([np.cos(angles), np.sin(angles)], axis=2).reshape(len(angles), -1)


def _bind(system: System, selection: str, angles: tuple[str, ...], spec: str) -> Bound:
    chosen = set(system.residue_of[system.select(selection)].tolist())
    columns = []
    for angle in angles:
        for quartet in getattr(md.geometry, f"indices_{angle}")(system.topology).tolist():
            residue = system.residue_of[quartet[1]]
            if residue not in chosen or np.ptp(system.molecule_of[quartet]):
                continue
            label, twofold = system.labels[residue], (system.residues[residue].name, angle) in _TWOFOLD
            argument = f"{'2' if twofold else ''}{angle} {label}"
            columns += [
                Column(f"{kind}({argument})", (label,), kind, tuple(quartet), 1.0 + twofold)
                for kind in ("cos", "sin")
            ]
    if not columns:
        raise InputError(
            f"The features {spec!r} find no {' or '.join(angles[:2])} torsion. Select amino acids, "
            "or use other features, such as 'distances:SELECTION' or 'positions:SELECTION'."
        )
    limits.FEATURES.check(len(columns))
    quartets = np.array([column.atoms for column in columns[::2]])
    multiples = np.array([column.parameter for column in columns[::2]], dtype=np.float32)
    atoms = np.unique(quartets)
    return Bound(columns, _Torsions(atoms, np.searchsorted(atoms, quartets), multiples), spec)
