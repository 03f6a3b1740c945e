"""Undo what a periodic box does to molecules."""

from dataclasses import dataclass

import mdtraj as md
import numpy as np

from slowmodes.arrays import Array


@dataclass(frozen=True)
class Imaging:
    """How some atoms, in order, hang together. Indices count within those atoms.

    tethers: (earlier atom, atom) pairs that are always close, one for each atom but a molecule's first.
    starts: the first atom of each molecule.
    """

    tethers: Array
    starts: Array

    def make_whole(self, frames: md.Trajectory) -> None:
        if frames.unitcell_lengths is not None and len(self.tethers):
            frames.make_molecules_whole(inplace=True, sorted_bonds=self.tethers)

    def gather(self, frames: md.Trajectory) -> None:
        """Make molecules whole, and move each into the cell that is centred on the largest."""
        self.make_whole(frames)
        if frames.unitcell_lengths is None or len(self.starts) == 1:
            return
        sizes, box = np.diff(self.starts, append=frames.n_atoms), frames.unitcell_vectors
        centres = np.add.reduceat(frames.xyz, self.starts, axis=1) / sizes[:, None].astype(np.float32)
        apart = centres - centres[:, [sizes.argmax()]]
        shifts = np.zeros_like(apart)
        for axis in (2, 1, 0):  # the box matrix is lower triangular
            cells = np.rint((apart - shifts)[..., axis] / box[:, None, axis, axis])
            shifts += cells[..., None] * box[:, None, axis]
        frames.xyz -= np.repeat(shifts, sizes, axis=1)
