import mdtraj as md
import numpy as np
import pytest
from molecules import peptide, wrapped

import slowmodes as sm

pytestmark = pytest.mark.filterwarnings("ignore:.*netCDF4")


@pytest.fixture
def traj():
    return peptide(12, 20, n_waters=10, angles=(60, 60, 90))


@pytest.fixture
def data(traj, tmp_path):
    wrapped(traj).save(str(tmp_path / "split.xtc"))
    traj[0].save(str(tmp_path / "top.pdb"))
    return sm.read([tmp_path / "split.xtc"], top=tmp_path / "top.pdb")


@pytest.mark.parametrize("suffix", [".pdb", ".gro", ".xtc", ".dcd", ".h5", ".nc"])
def test_whole_molecules_with_every_atom_and_the_box(data, traj, tmp_path, suffix):
    [path] = sm.write_structures(data, np.array([[0, 17], [0, 3]]), tmp_path / "new" / f"a{suffix}")
    written = md.load(path, **({} if suffix in (".pdb", ".gro", ".h5") else {"top": traj.top}))
    pairs = [(a.index, b.index) for a, b in traj.top.bonds] + [(0, 60)]
    expected = md.compute_distances(traj[[17, 3]], pairs, periodic=False)
    np.testing.assert_allclose(md.compute_distances(written, pairs, periodic=False), expected, atol=3e-3)
    np.testing.assert_allclose(written.unitcell_vectors, traj.unitcell_vectors[:2], atol=1e-3)


def test_superposed_without_solvent_from_strided_data(data, traj, tmp_path):
    strided = data.replace(runs=[data.runs[0].cut(2, 20, 3)])
    sm.write_structures(strided, [(0, 0), (0, 4)], tmp_path / "a.pdb", superpose=True, solvent=False)
    written, expected = md.load(tmp_path / "a.pdb"), traj[[2, 14]].remove_solvent()
    expected.superpose(written, atom_indices=expected.top.select("name CA"))
    np.testing.assert_allclose(written.xyz, expected.xyz, atol=5e-3)
    assert written.unitcell_lengths is None


def test_amber_restarts_are_one_file_each(data, tmp_path):
    paths = sm.write_structures(data, [(0, 0), (0, 1)], tmp_path / "new" / "a.rst7")
    assert paths == sorted((tmp_path / "new").iterdir())
    assert [path.name for path in paths] == ["a.rst7.1", "a.rst7.2"]


@pytest.mark.parametrize(
    ("frames", "name", "message"),
    [
        ([], "a.pdb", "No frames"),
        ([(0, 20)], "a.pdb", "no frame 20"),
        ([(-1, 0)], "a.pdb", "no frame 0"),
        ((0, 1), "a.pdb", "pairs"),
        ([(0, 0)], "a.txt", "format"),
        ([(0, 0)], "top.pdb/a.pdb", "cannot be written"),
        ([(0, 0)], "split.xtc", "is an input"),
    ],
)
def test_bad_requests(data, tmp_path, frames, name, message):
    with pytest.raises(sm.InputError, match=message):
        sm.write_structures(data, frames, tmp_path / name)


def test_the_source_must_be_an_unchanged_md_file(data, traj, tmp_path):
    with pytest.raises(sm.InputError, match="MD files"):
        sm.write_structures(sm.Trajectories(np.arange(9.0)), [(0, 0)], tmp_path / "a.pdb")
    traj.save(str(tmp_path / "split.xtc"))
    with pytest.raises(sm.InputError, match="changed"):
        sm.write_structures(data, [(0, 0)], tmp_path / "a.pdb")
