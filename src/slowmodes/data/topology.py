"""The topology: loading it, checking it against each trajectory, and finding its molecules."""

import os
import warnings
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import mdtraj as md
import numpy as np

from slowmodes.arrays import Array
from slowmodes.data import md_files
from slowmodes.data.columns import distinct
from slowmodes.data.feature_cache import FeatureCache, digest
from slowmodes.data.imaging import Imaging
from slowmodes.data.md import is_md_file
from slowmodes.data.md_survey import Survey, survey
from slowmodes.errors import InputError, Note

# In nm. Bonds among C, N, O, P and S are 0.12 to 0.19 long; atoms two bonds apart are at 0.22 or more.
_SHORTEST_BOND, _LONGEST_BOND = 0.07, 0.22
_HEAVY = {"C", "N", "O", "P", "S"}
_AMBER = {".prmtop", ".parm7", ".prm7"}


class System:
    """A topology that fits the given trajectories.

    structure: the coordinates that came with the topology, if any.
    gaps: the residues that have no peptide bond to the next one, though their atoms' names suggest it.
    """

    def __init__(
        self,
        topology: md.Topology,
        path: str | None,
        structure: md.Trajectory | None,
        surveys: Sequence[Survey],
        cache: FeatureCache,
    ) -> None:
        self.topology, self.path, self.structure, self.cache = topology, path, structure, cache
        self.first = surveys[0]
        self.files = {found.path: (found.source, found.key) for found in surveys}
        self.residues = list(topology.residues)
        self.named = [{atom.name: atom.index for atom in residue.atoms} for residue in self.residues]
        self.residue_of = np.array([atom.residue.index for atom in topology.atoms])
        pairs = [(bond[0].index, bond[1].index) for bond in topology.bonds]
        self.bonds = np.sort(np.array(pairs, dtype=int).reshape(-1, 2), axis=1)
        self.key = digest(self.labels, [atom.name for atom in topology.atoms], self.residue_of, self.bonds)
        self.gaps = self._check(self.first)
        for other in surveys[1:]:
            if differing := self._check(other) ^ self.gaps:
                raise InputError(
                    f"{self.first.path} and {other.path} are not the same molecule: in only one of them is "
                    f"{self.labels[min(differing)]} bonded to the next residue. Check their atom order."
                )

    @cached_property
    def labels(self) -> list[str]:
        """A different name for each residue, such as "A:TRP1"."""
        chains = [
            (chain.chain_id or "").strip() or ascii_uppercase[chain.index % 26]
            for chain in self.topology.chains
        ]
        return distinct((f"{chains[r.chain.index]}:{r.name}{r.resSeq}" for r in self.residues), mark="#")

    @cached_property
    def molecule_of(self) -> Array:
        """For each atom, the number of its unbroken stretch of residues."""
        ends = self.residue_of[self.bonds]
        bonded = set(ends[ends[:, 1] == ends[:, 0] + 1, 0].tolist()) | set(self._links)
        for before, after in pairwise(self.residues):
            # A model of beads has no peptide bonds to go by.
            if before.is_protein and after.is_protein and before.chain is after.chain:
                bonded.add(before.index)
        starts = [i not in bonded or i in self.gaps for i in range(len(self.residues) - 1)]
        return np.cumsum([0, *starts])[self.residue_of]

    def atom_label(self, atom: int) -> str:
        return f"{self.labels[self.residue_of[atom]]}:{self.topology.atom(atom).name}"

    def residue_labels(self, atoms: Iterable[int]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.labels[self.residue_of[atom]] for atom in atoms))

    def select(self, selection: str) -> Array:
        if selection == "all":
            return np.arange(self.topology.n_atoms)
        try:
            atoms = self.topology.select(selection)
        except Exception as error:  # the parser and the expression that it builds raise many types
            raise InputError(
                f"{selection!r} is not an MDTraj selection, such as 'protein and resid 0 to 9' or 'name CA'."
            ) from error
        if not len(atoms):
            raise InputError(f"The selection {selection!r} matches no atom of {self.path or 'the topology'}.")
        return np.asarray(atoms, dtype=int)

    def alpha_carbons(self, selection: str) -> Array:
        """The Cα of each residue that has a selected atom. Calcium ions have the same name."""
        chosen = np.unique(self.residue_of[self.select(selection)])
        return np.array([self.named[i]["CA"] for i in chosen if self._is_amino_acid(i)], dtype=int)

    def with_path(self, atoms: Array) -> Array:
        """`atoms`, and one from each residue between them, to follow a molecule through the box."""
        residues, molecules = self.residue_of[atoms], self.molecule_of[atoms]
        jumps = np.flatnonzero((np.diff(residues) > 1) & (np.diff(molecules) == 0))
        between = [self.named[i] for jump in jumps for i in range(residues[jump] + 1, residues[jump + 1])]
        return np.union1d(atoms, [named.get("CA", min(named.values())) for named in between]).astype(int)

    def imaging(self, atoms: Array) -> Imaging:
        """Each of the sorted `atoms` follows an earlier one that it is bonded to, or else the one before."""
        first = np.diff(self.molecule_of[atoms], prepend=-1) != 0
        inside = np.isin(self.bonds, atoms).all(axis=1) & (np.ptp(self.molecule_of[self.bonds], axis=1) == 0)
        earlier, later = np.searchsorted(atoms, self.bonds[inside]).T
        tethers = np.column_stack([np.arange(len(atoms)) - 1, np.arange(len(atoms))])
        tethers[later, 0] = earlier
        return Imaging(np.ascontiguousarray(tethers[~first], dtype=np.int32), np.flatnonzero(first))

    def reference(self, path: str, atoms: Array) -> md.Trajectory:
        """Some atoms of a structure file, or of the first frame of a trajectory."""
        if not is_md_file(path):
            if (structure := _load(path)[1]) is None:
                raise InputError(f"The reference {path} has no coordinates. Give a PDB or GRO file.")
            self._check_count(path, structure.n_atoms)
            return md_files.take_atoms(structure, atoms)
        found = survey(path, self.cache)
        self._check(found)

        def fields() -> dict[str, Array]:
            frame = found.frame(0, atoms)
            box = frame.unitcell_vectors
            return {"xyz": frame.xyz, "box": np.zeros((1, 3, 3)) if box is None else box}

        kept = self.cache.remember(digest("reference", found.key, atoms), fields)
        frame = md.Trajectory(kept["xyz"], None)
        frame.unitcell_vectors = kept["box"]
        return frame

    def notes(self) -> list[Note]:
        if not (breaks := self._between_amino_acids(self.gaps)):
            return []
        listed = ", ".join(f"{self.labels[i]} and {self.labels[i + 1]}" for i in breaks[:5])
        message = f"The chain has {len(breaks)} break(s), between {listed}. No torsion is taken across one."
        return [Note("chain_break", message)]

    def _is_amino_acid(self, residue: int) -> bool:
        named = self.named[residue]
        return "CA" in named and (self.residues[residue].is_protein or ("N" in named and "C" in named))

    def _between_amino_acids(self, links: Iterable[int]) -> list[int]:
        return sorted(i for i in links if self._is_amino_acid(i) and self._is_amino_acid(i + 1))

    @cached_property
    def _links(self) -> dict[int, tuple[int, int]]:
        """The peptide bond that each residue may have to the next."""
        return {
            i: (before["C"], after["N"])
            for i, (before, after) in enumerate(pairwise(self.named))
            if "C" in before and "N" in after and self.residues[i].chain is self.residues[i + 1].chain
        }

    @cached_property
    def _heavy_bonds(self) -> Array:
        """Bonds of known length within residues. Hydrogens are often misnamed, and beads are far apart."""
        symbols = np.array([getattr(atom.element, "symbol", "") for atom in self.topology.atoms])
        atomistic = np.array([{"N", "CA", "C"} <= named.keys() or "C4'" in named for named in self.named])
        atomistic[self.residue_of[symbols == "H"]] = True
        heavy = np.isin(symbols, list(_HEAVY)) & atomistic[self.residue_of]
        within = np.ptp(self.residue_of[self.bonds], axis=1) == 0
        return self.bonds[within & heavy[self.bonds].all(axis=1) & (symbols[self.bonds] != "S").any(axis=1)]

    def _check(self, found: Survey) -> set[int]:
        self._check_count(found.path, found.n_atoms)
        facts = self.cache.remember(digest("bonds", found.key, self.key), partial(self._measure, found))
        return set(facts["gaps"].tolist())

    def _check_count(self, path: str, n_atoms: int) -> None:
        if n_atoms != self.topology.n_atoms:
            raise InputError(
                f"{path} has {n_atoms:,} atoms, but {self.path or 'the topology'} has "
                f"{self.topology.n_atoms:,}. Give the topology of exactly the atoms that were saved: "
                "solvent or hydrogens may have been left out of one of them."
            )

    def _measure(self, found: Survey) -> dict[str, Array]:
        """Bond lengths in the first frame tell a wrong atom order, and where residues are missing."""
        frame, bonds = found.frame(0), self._heavy_bonds
        pairs = np.array([*bonds, *self._links.values()], dtype=int).reshape(-1, 2)
        lengths, links = np.split(md.compute_distances(frame, pairs)[0], [len(bonds)])
        gaps = np.array(list(self._links), dtype=int)[links > _LONGEST_BOND]
        wrong = (lengths < _SHORTEST_BOND) | (lengths > _LONGEST_BOND)
        if not wrong.any():
            return {"gaps": gaps}
        worst = np.where(wrong, np.abs(lengths - 0.15), 0).argmax()
        unboxed = " Or a molecule is split across a box that the file does not record."
        raise InputError(
            f"{self.path or 'The topology'} does not fit {found.path}: {wrong.sum()} of {len(bonds)} bonds "
            f"have impossible lengths, such as {' to '.join(map(self.atom_label, bonds[worst]))} at "
            f"{lengths[worst]:.2f} nm. The atoms are probably in another order: give the topology that the "
            f"simulation used.{unboxed if frame.unitcell_lengths is None else ''}"
        )


def load_system(top: Any, surveys: Sequence[Survey], cache: FeatureCache) -> System:
    if isinstance(top, md.Topology):
        return System(top, None, None, surveys, cache)
    if isinstance(top, md.Trajectory):
        return System(top.topology, None, md_files.without_dummy_box(top[0]), surveys, cache)
    if top is None:
        top = next((found.path for found in surveys if md_files.kind_of(found.path) == "HDF5"), None)
    if not isinstance(top, str | os.PathLike):
        raise InputError(
            f"{surveys[0].path} needs a topology: "
            "give a PDB, GRO, PSF or Amber file with --top (top= in Python)."
        )
    topology, structure = _load(os.fspath(top))
    return System(topology, os.fspath(top), structure, surveys, cache)


def _load(path: str) -> tuple[md.Topology, md.Trajectory | None]:
    if not Path(path).is_file():
        raise InputError(f"There is no file {path}.")
    formats = "Give a PDB, GRO, PSF or Amber (.prmtop, .parm7) file."
    if is_md_file(path):
        with md_files.opened(path) as reader:
            if (topology := getattr(reader, "topology", None)) is None:
                raise InputError(f"{path} holds no topology. {formats}")
            return topology, None
    try:
        with warnings.catch_warnings(action="ignore"):
            if Path(path).suffix == ".psf":
                return md.load_psf(path), None
            if Path(path).suffix in _AMBER:
                topology = md.load_prmtop(path)
                for residue in topology.residues:  # MDTraj counts them from 0, and Amber from 1
                    residue.resSeq = residue.index + 1
                return topology, None
            # MDTraj cannot seek in a GRO file.
            structure = md.load(path) if Path(path).suffix == ".gro" else md.load_frame(path, 0)
    except Exception as error:  # each of MDTraj's parsers fails in its own way
        cause = str(error).split(". ")[0][:200] or type(error).__name__
        raise InputError(f"{path} cannot be read as a topology ({cause}). {formats}") from error
    return structure.topology, md_files.without_dummy_box(structure.slice(0, copy=False))
