"""Write frames of an analysis back out as molecular structures."""

import os
import tempfile
import warnings
from collections.abc import Iterable
from numbers import Integral
from pathlib import Path

import mdtraj as md
import numpy as np

from slowmodes.data.features.positions import superpose as superposed
from slowmodes.data.md_run import check_unchanged
from slowmodes.data.md_survey import survey
from slowmodes.data.topology import System
from slowmodes.data.trajectories import Trajectories
from slowmodes.errors import InputError

SUFFIXES = (
    ".pdb",
    ".pdb.gz",
    ".gro",
    ".cif",
    ".xtc",
    ".trr",
    ".dcd",
    ".nc",
    ".h5",
    ".xyz",
    ".rst7",
    ".ncrst",
)
# Other ions are kept, as they are often part of the protein.
_SALT = {"NA", "K", "CL", "SOD", "POT", "CLA"}


def write_structures(
    data: Trajectories,
    frames: Iterable[tuple[int, int]],
    path: str | os.PathLike[str],
    *,
    superpose: bool = False,
    solvent: bool = True,
) -> list[Path]:
    """Write frames of data read from MD files, with molecules made whole. Returns the files written.

    By default every atom and the box are kept, so that a simulation can start from each frame.

    Args:
        frames: (run, frame) pairs, counted as in `data`.
        path: its suffix gives the format. Several Amber restarts become path.1, path.2, ...
        superpose: fit each frame to the first on its Cα atoms, or else on the solute. The box is left out.
        solvent: keep water and salt.
    """
    path = Path(path)
    if data.featurizer is None:
        raise InputError(
            "Structures need the data that slowmodes.read made from MD files, before any transform."
        )
    if not path.name.endswith(SUFFIXES):
        raise InputError(f"The format of {path} is not known. End its name in {', '.join(SUFFIXES)}.")
    system: System = data.featurizer.system
    inputs = [system.path, *(source for source, _ in system.files.values())]
    if path.exists() and path.resolve() in {Path(file).resolve() for file in inputs if file}:
        raise InputError(f"{path} is an input of this analysis. Choose another name.")
    solute = np.flatnonzero(
        ~np.array([_is_solvent(residue) for residue in system.residues])[system.residue_of]
    )
    if not len(solute) and not solvent:
        raise InputError("The system is all solvent, so solvent=False leaves nothing to write.")
    atoms = system.select("all") if solvent else solute
    structures = _load(data, list(frames), system, atoms)
    system.imaging(atoms).gather(structures)
    if superpose:
        alphas = system.alpha_carbons("all")
        fitted = np.searchsorted(atoms, next((a for a in (alphas, solute) if len(a) >= 3), atoms))
        structures.xyz = superposed(structures.xyz, structures.xyz[0, fitted], fitted)
        structures.unitcell_vectors = None  # it no longer lies along the axes
    structures.topology = system.topology if solvent else system.topology.subset(atoms)
    return _save(structures, path)


def _is_solvent(residue: md.core.topology.Residue) -> bool:
    return residue.is_water or (residue.n_atoms == 1 and residue.name.upper().rstrip("+-") in _SALT)


def _load(
    data: Trajectories, frames: list[tuple[int, int]], system: System, atoms: np.ndarray
) -> md.Trajectory:
    if not frames:
        raise InputError("No frames were given to write.")
    lengths, surveys, loaded = data.lengths, {}, []
    for pair in frames:
        if np.shape(pair) != (2,) or not all(isinstance(number, Integral) for number in pair):
            raise InputError(f"frames must be (run, frame) pairs of whole numbers, not {pair!r}.")
        run, frame = pair
        if not (0 <= run < len(lengths) and 0 <= frame < lengths[run]):
            raise InputError(f"The data has no frame {frame} of run {run}; both count from 0.")
        file, number = data.origin(run, frame)
        if file not in system.files:
            raise InputError(f"{file} was not read with this topology. Read all the files in one call.")
        if file not in surveys:
            check_unchanged(*system.files[file])
            surveys[file] = survey(system.files[file][0], system.cache)
        loaded.append(surveys[file].frame(number, atoms))
    structures = md.Trajectory(np.concatenate([one.xyz for one in loaded]), None)
    if all(one.unitcell_lengths is not None for one in loaded):
        structures.unitcell_vectors = np.concatenate([one.unitcell_vectors for one in loaded])
    elif any(one.unitcell_lengths is not None for one in loaded):
        raise InputError("Only some of these frames have a periodic box. Write them to separate files.")
    return structures


def _save(structures: md.Trajectory, path: Path) -> list[Path]:
    """MDTraj writes by name, so the files are made in a folder of their own and moved once complete."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
            with warnings.catch_warnings(action="ignore"):
                structures.save(str(Path(folder, path.name)))
            return [file.replace(path.with_name(file.name)) for file in sorted(Path(folder).iterdir())]
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from error
