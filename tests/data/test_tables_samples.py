"""Files that the programs themselves wrote, against values read from them by eye."""

import numpy as np
import pytest

import slowmodes as sm

# file: run lengths, number of columns, the first names, the start of the first row,
# the last row's first value
SAMPLES = {
    "plumed/ala2_unbiased_periodic.COLVAR": (
        [5001],
        49,
        "phi psi theta xi d_2_5",
        [-2.36867, 2.64432],
        -2.64455,
    ),
    "plumed/opes_restart.COLVAR": ([11], 2, "phi psi", [-2.85656, 2.7909], -1.69099),
    "plumed/restart_acc.COLVAR": ([21, 16], 1, "psi", [1.947], 1.9296),
    "plumed/restart_changed_fields.COLVAR": ([5, 5], 2, "mu1 vol", [1.163, 127.933], 1.087),
    "plumed/restart_same_fields.COLVAR": ([201], 1, "sum_abs", [0.2574], 0.7027),
    "../muller_brown_colvar/COLVAR": ([5001], 3, "p.x p.y p.z", [0.5, 0, 0], -0.827036),
    "xvg/gyrate.xvg": ([4001], 4, "Rg RgX RgY RgZ", [3.73837, 2.20746, 3.13682, 3.63844], 3.77892),
    "xvg/pullx.xvg": ([3], 1, "1", [0.428422], 0.374694),
    "xvg/ref_rgyr.xvg": ([11], 4, "x1 x2 x3 x4", [3.29277, 2.6907], 3.29101),
    "xvg/rmsd.xvg": ([4001], 1, "RMSD", [0.000496], 0.3897627),
    "xvg/rama.xvg": ([81], 256, "phi:VAL-18 psi:VAL-18 phi:PHE-19", [-106.558, 135.843, -132.58], -73.2811),
    "colvars/dihedral.colvars.traj": ([21], 1, "one", [63.1129742229544], 59.8498683926494),
    "colvars/dihedral.restart.colvars.traj": ([21], 1, "one", [59.8498683926494], 59.7444642602278),
    "colvars/repeated_header.colvars.traj": ([3], 1, "d", [38.1097035486629], 38.1097035486629),
    "colvars/vector.colvars.traj": ([21], 3, "one.x one.y one.z", [-1.06103618343284], -1.00012595362068),
    "cpptraj/PhiPsi.dat": ([213], 2, "phi3 psi3", [-79.8674, 117.3559], -120.1549),
    "cpptraj/dist.dat": ([101], 3, "EndToEnd ToRef Point", [22.7195, 0, 12.6302], 15.6477),
    "cpptraj/multidihedral.dat": ([10], 11, "psi:1 chip:1 phi:2", [-86.6975, 48.5914], -54.8674),
    "cpptraj/ref_cpptraj.rgyr.dat": ([50], 2, "RoG_00002 RoG_00002[Max]", [25.7162, 41.4183], 25.6575),
}
PICOSECONDS = {"gyrate": 10, "rmsd": 10, "pullx": 2}
PERIODIC = {"ala2_unbiased_periodic": 4, "opes_restart": 2, "rama": 256, "multidihedral": 11}
BIASED = ("restart", "muller", "pullx", "dihedral.colvars", "vector")


@pytest.mark.parametrize("name", SAMPLES)
def test_sample(shared, name):
    lengths, width, names, first, last = SAMPLES[name]
    path = shared / "formats" / name
    data = sm.read(path)
    assert (data.lengths, data.n_columns) == (lengths, width)
    assert data.names[: len(names.split())] == names.split()
    assert (data[0][0, : len(first)].tolist(), data[-1][-1, 0]) == (first, last)
    assert (data.dt, len(data.periodic)) == (PICOSECONDS.get(path.stem), PERIODIC.get(path.stem, 0))
    assert any(note.code == "biased" for note in data.notes) == any(word in name for word in BIASED)


def test_a_colvars_restart_continues_the_file_before(shared):
    folder = shared / "formats" / "colvars"
    data = sm.read([folder / "dihedral.colvars.traj", folder / "dihedral.restart.colvars.traj"])
    assert data.lengths == [41]
    assert data[0][20:22, 0].tolist() == [59.8498683926494, 59.7976617834107]


def test_every_value_of_a_real_colvar(shared):
    path = shared / "formats" / "plumed" / "ala2_unbiased_periodic.COLVAR"
    np.testing.assert_array_equal(sm.read(path)[0], np.delete(np.loadtxt(path), [0, 5], axis=1))
