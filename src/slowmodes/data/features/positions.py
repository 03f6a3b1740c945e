"""Cartesian coordinates, in nm, after superposing each frame on one reference."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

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
class Positions(FeatureSet):
    """x, y and z of each selected atom in turn; by default, of the Cα atoms.

    The selected atoms are superposed on `reference`, a structure or a trajectory's first frame. By default
    that is the topology's coordinates or, where it has none, the first trajectory, which `spec` then names.
    """

    word = "positions"
    selection: str | None = None
    reference: str | os.PathLike[str] | None = None

    def bind(self, system: System) -> Bound:
        chosen = system.alpha_carbons("all") if self.selection is None else system.select(self.selection)
        if len(chosen) < 3:
            raise InputError(
                f"Superposing needs at least 3 atoms, but {str(self)!r} selects {len(chosen)}. "
                "Select more, as in 'positions:not element H'."
            )
        limits.FEATURES.check(3 * len(chosen))
        atoms = system.with_path(chosen)
        if self.reference is None and system.structure is not None:
            path, reference = None, take_atoms(system.structure, atoms)
        else:
            path = str(Path(self.reference or system.first.source).absolute())
            reference = system.reference(path, atoms)
        imaging, kept = system.imaging(atoms), np.searchsorted(atoms, chosen)
        imaging.gather(reference)
        target = reference.xyz[0, kept] - reference.xyz[0, kept].mean(axis=0)
        if not np.abs(target).max() > 0:
            raise InputError(f"{path or system.path} has no usable coordinates. Give positions a reference.")
        columns = [
            Column(f"{axis}({system.atom_label(atom)})", system.residue_labels([atom]), "position", (atom,))
            for atom in chosen.tolist()
            for axis in "xyz"
        ]
        spec = str(replace(self, reference=path))
        return Bound(columns, _Superposed(atoms, kept, imaging, target), spec, target)


@dataclass(frozen=True)
class _Superposed:
    atoms: Array
    kept: Array
    imaging: Imaging
    target: Array

    def __call__(self, frames: md.Trajectory) -> Array:
        self.imaging.gather(frames)
        return superpose(frames.xyz[:, self.kept], self.target).reshape(len(frames), -1)


def superpose(xyz: Array, target: Array, fitted: Array | slice = slice(None)) -> Array:
    """Move each frame rigidly so that its `fitted` atoms best match `target`, by Kabsch's method.

    MDTraj's own works in single precision, and leaves a frame unturned when its solver does not converge.
    """
    centred = xyz - xyz[:, fitted].mean(axis=1, keepdims=True, dtype=float)
    # A NaN would stop the SVD; it stays in the result, where it is reported with its frame.
    overlap = np.nan_to_num(centred[:, fitted].transpose(0, 2, 1) @ (target - target.mean(axis=0)))
    left, _, right = np.linalg.svd(overlap)
    left[:, :, 2] *= np.sign(np.linalg.det(left @ right))[:, None]  # never a mirror image
    return (centred @ (left @ right) + target.mean(axis=0)).astype(np.float32)
