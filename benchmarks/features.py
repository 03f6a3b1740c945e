"""Backbone torsions of a solvated protein, against the loop that an MDTraj user would write."""

import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

import mdtraj as md
import numpy as np
from joblib.externals.loky import get_reusable_executor

import slowmodes as sm
from benchmarks.common import Rows, timed
from slowmodes.data.workers import decode

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from molecules import write_system


def solvated_protein(folder: Path, n_runs: int = 4, n_frames: int = 1000) -> tuple[list[Path], Path]:
    """300 residues in 10,000 waters, as XTC files of 0.12 MB a frame. Returns (paths, topology path)."""
    return write_system(folder, n_runs, n_frames, n_residues=300, n_waters=10_000, box=7.0)


def ours(paths: list[Path], top: Path) -> np.ndarray:
    data = sm.read(paths, top=top)
    decode(job for run in data.runs for job in run.jobs())  # as every estimator does before its first pass
    return np.concatenate(list(data))


def plain_loop(paths: list[Path], top: Path) -> np.ndarray:
    topology = md.load_topology(top)
    chunks = (chunk for path in paths for chunk in md.iterload(str(path), top=topology))
    return _cos_sin([np.hstack([md.compute_phi(chunk)[1], md.compute_psi(chunk)[1]]) for chunk in chunks])


def tuned_loop(paths: list[Path], top: Path) -> np.ndarray:
    """The torsions' atoms are found once, and chunks are larger."""
    topology = md.load_topology(top)
    quartets = np.vstack([md.geometry.indices_phi(topology), md.geometry.indices_psi(topology)])
    chunks = (chunk for path in paths for chunk in md.iterload(str(path), top=topology, chunk=500))
    return _cos_sin([md.compute_dihedrals(chunk, quartets) for chunk in chunks])


def run() -> Rows:
    """Our time includes starting processes."""
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, SLOWMODES_CACHE=folder):
        system = solvated_protein(Path(folder))
        expected, plain = timed(lambda: plain_loop(*system))
        _, tuned = timed(lambda: tuned_loop(*system))
        get_reusable_executor().shutdown()
        values, first = timed(lambda: ours(*system))
        _, cached = timed(lambda: ours(*system))
    np.testing.assert_allclose(values, expected, atol=1e-4)
    yield "solvated protein's torsions, against a plain MDTraj loop", first, plain, 1.5
    yield "solvated protein's torsions, against a tuned MDTraj loop", first, tuned, 1.0
    yield "solvated protein's torsions, cached, against a plain MDTraj loop", cached, plain, 1.5


def _cos_sin(parts: list[np.ndarray]) -> np.ndarray:
    angles = np.concatenate(parts)
    return np.stack([np.cos(angles), np.sin(angles)], axis=2).reshape(len(angles), -1)
