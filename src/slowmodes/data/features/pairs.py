"""Features of pairs of atoms: distances, in nm, and contacts."""

import math
from dataclasses import dataclass
from numbers import Real

import mdtraj as md
import numpy as np

from slowmodes import limits
from slowmodes.arrays import Array
from slowmodes.data.features.base import Bound, Column, FeatureSet
from slowmodes.data.imaging import Imaging
from slowmodes.data.topology import System
from slowmodes.errors import InputError, whole_number

_MOST_RESIDUES = 64  # unless told otherwise, residues are thinned to this many: about 2,000 pairs
_SEPARATION = 3  # residues that are closer along the chain barely move against each other


@dataclass(frozen=True)
class CaDistances(FeatureSet):
    """Distances between the Cα atoms of every `every`-th selected residue; by default, of at most 64.

    Within a molecule they are measured after making it whole, as it may be longer than half the box.
    """

    word = "ca-distances"
    selection: str = "all"
    every: int | None = None

    def bind(self, system: System) -> Bound:
        pairs = _residue_pairs(system, self.selection, self.every, str(self))
        within = np.ptp(system.molecule_of[pairs], axis=1) == 0
        columns = [
            _distance_column(system, pair, "span" if inside else "distance")
            for pair, inside in zip(pairs.tolist(), within, strict=True)
        ]
        atoms = system.with_path(np.unique(pairs))
        measure = _Pairs(atoms, np.searchsorted(atoms, pairs), within, system.imaging(atoms))
        return Bound(columns, measure, str(self))


@dataclass(frozen=True)
class Contacts(FeatureSet):
    """1 / (1 + (r / cutoff)⁶), r being the distance of two residues' Cβ atoms (Cα where there is none).

    Residues are thinned as in `CaDistances`. `cutoff` is in nm.
    """

    word = "contacts"
    selection: str = "all"
    cutoff: float = 0.8
    every: int | None = None

    def bind(self, system: System) -> Bound:
        if not isinstance(self.cutoff, Real) or not 0 < self.cutoff < math.inf:
            raise InputError(f"The cutoff of contacts must be a positive length in nm, not {self.cutoff!r}.")
        columns = []
        for alphas in _residue_pairs(system, self.selection, self.every, str(self)).tolist():
            pair = tuple(system.named[system.residue_of[atom]].get("CB", atom) for atom in alphas)
            labels = system.residue_labels(pair)
            columns.append(
                Column(f"contact({'-'.join(labels)})", labels, "contact", pair, float(self.cutoff))
            )
        return Bound(columns, _minimum_image(columns, float(self.cutoff)), str(self))


@dataclass(frozen=True)
class Distances(FeatureSet):
    """Minimum-image distances from each atom of `selection` to each of `other`, or among themselves."""

    word = "distances"
    selections = ("selection", "other")
    selection: str
    other: str | None = None

    def bind(self, system: System) -> Bound:
        left = system.select(self.selection)
        right = left if self.other is None else system.select(self.other)
        shared = np.intersect1d(left, right)
        limits.FEATURES.check(len(left) * len(right) - len(shared) * (len(shared) + 1) // 2)
        pairs = np.stack(np.meshgrid(left, right, indexing="ij"), axis=2).reshape(-1, 2)
        pairs = pairs[(pairs[:, 0] < pairs[:, 1]) | ~np.isin(pairs, shared).all(axis=1)]
        if not len(pairs):
            raise InputError(f"The features {str(self)!r} select one atom, and a distance needs two.")
        columns = [_distance_column(system, pair, "distance") for pair in pairs.tolist()]
        return Bound(columns, _minimum_image(columns), str(self))


@dataclass(frozen=True)
class _Pairs:
    """Pairs marked `within` are measured in whole molecules, and the others by the minimum image."""

    atoms: Array
    pairs: Array
    within: Array
    imaging: Imaging | None = None
    cutoff: float | None = None

    def __call__(self, frames: md.Trajectory) -> Array:
        if self.imaging is not None:
            self.imaging.make_whole(frames)
        if self.within.all() or frames.unitcell_lengths is None:
            lengths = md.compute_distances(frames, self.pairs, periodic=False)
        else:
            # MDTraj's periodic distances loop over the frames in Python; its displacements do not.
            vectors = md.compute_displacements(frames, self.pairs)
            lengths = np.sqrt(np.einsum("fpx,fpx->fp", vectors, vectors))
            lengths[:, self.within] = md.compute_distances(frames, self.pairs[self.within], periodic=False)
        if self.cutoff is None:
            return lengths
        squares = np.square(lengths / self.cutoff)
        return 1 / (1 + squares * squares * squares)


def _minimum_image(columns: list[Column], cutoff: float | None = None) -> _Pairs:
    pairs = np.array([column.atoms for column in columns])
    atoms = np.unique(pairs)
    return _Pairs(atoms, np.searchsorted(atoms, pairs), np.zeros(len(pairs), dtype=bool), cutoff=cutoff)


def _distance_column(system: System, pair: list[int], kind: str) -> Column:
    name = f"d({'-'.join(map(system.atom_label, pair))})"
    return Column(name, system.residue_labels(pair), kind, tuple(pair))


def _residue_pairs(system: System, selection: str, every: int | None, spec: str) -> Array:
    """Pairs of Cα atoms, but for neighbours along a chain."""
    alphas = system.alpha_carbons(selection)
    step = max(1, -(-len(alphas) // _MOST_RESIDUES)) if every is None else whole_number("every", every)
    alphas = alphas[::step]
    # Residue numbers in which different molecules are never neighbours.
    along = system.residue_of[alphas] + _SEPARATION * system.molecule_of[alphas]
    partners = np.searchsorted(along, along + _SEPARATION)
    limits.FEATURES.check(int(np.sum(len(alphas) - partners)))
    pairs = [(atom, other) for atom, first in zip(alphas, partners, strict=True) for other in alphas[first:]]
    if not pairs:
        raise InputError(
            f"The features {spec!r} need two amino acids at least {_SEPARATION} residues apart. "
            "Select more, or use 'backbone' or 'distances:SELECTION'."
        )
    return np.array(pairs)
