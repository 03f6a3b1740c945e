import shutil
import subprocess

import mdtraj as md
import numpy as np
import pytest
from molecules import peptide, wrapped, write_system

import slowmodes as sm

CHAINS = {
    "tica": lambda: [sm.TICA(5, 3)],
    "gaussian": lambda: [sm.KernelTICA(5, 2, max_rank=40)],
    "linear": lambda: [sm.KernelTICA(5, 2, kernel="linear", eta=1e-6)],
    "both": lambda: [
        sm.TICA(5, 3, kinetic_map=True),
        sm.KernelTICA(5, 2, sigma=2, max_rank=40, kinetic_map=True),
    ],
}


@pytest.fixture
def driver(tmp_path):
    """Run real PLUMED over a trajectory, and return the printed values."""
    if not (plumed := shutil.which("plumed")):
        pytest.skip("plumed is not on PATH; conda-forge has it")

    def driver(script, labels, path):
        (tmp_path / "plumed.dat").write_text(f"{script}PRINT ARG={','.join(labels)} FILE=OUT FMT=%.10f\n")
        command = [plumed, "driver", "--plumed", "plumed.dat", "--ixtc", str(path)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-1000:] + done.stderr[-1000:]
        return np.loadtxt(tmp_path / "OUT", ndmin=2)[:, 1:]

    return driver


def check(driver, data, estimators, path, preamble=""):
    result = data
    for estimator in estimators:
        result = estimator.fit(result).transform(result)
    labels = [f"slow{k + 1}" for k in range(result.n_columns)]
    values = driver(preamble + sm.to_plumed(data, *estimators), labels, path)
    np.testing.assert_allclose(values, result[0], atol=1e-4, rtol=0)


@pytest.mark.parametrize("chain", ["tica", "both"])
def test_the_pentapeptide(driver, shared, chain):
    paths = sorted((shared / "pentapeptide").glob("*.xtc"))[:3]
    data = sm.read(paths, top=shared / "pentapeptide" / "pentapeptide-impl-solv.pdb")
    check(driver, data, CHAINS[chain](), paths[0])


@pytest.mark.parametrize(
    ("features", "chain"),
    [
        *(("backbone+sidechains", chain) for chain in CHAINS),
        ("ca-distances:every=3", "tica"),
        ("contacts:every=3+distances:index 1:water", "gaussian"),
    ],
)
def test_molecules_split_by_the_box(driver, tmp_path, features, chain):
    traj = peptide(12, 600, n_waters=1, angles=(60, 60, 90))
    wrapped(traj).save(str(tmp_path / "a.xtc"))
    data = sm.read([tmp_path / "a.xtc"], top=traj.top, features=features)
    check(driver, data, CHAINS[chain](), tmp_path / "a.xtc")


@pytest.mark.parametrize("chain", CHAINS)
def test_colvar_columns_with_a_periodic_one(driver, tmp_path, chain):
    [path], _ = write_system(tmp_path, 1, 600)
    preamble = "psi: TORSION ATOMS=17,18,19,23\nd: DISTANCE ATOMS=2,29 COMPONENTS\n"
    driver(preamble, ["psi", "d.x", "d.y"], path)
    data = sm.read([(tmp_path / "OUT").rename(tmp_path / "COLVAR")])
    assert list(data.periodic) == ["psi"]
    check(driver, data, CHAINS[chain](), path, preamble)


def table(*names):
    frames = np.random.default_rng(0).normal(size=(200, len(names)))
    return sm.Trajectories(frames, names=names, periodic=False)


def test_prefix_and_number_of_components():
    data = table("a", "b", "c")
    script = sm.to_plumed(data, sm.TICA().fit(data), prefix="cv", n_components=2)
    labels = [line.split(":")[0] for line in script.splitlines() if not line.startswith("#")]
    assert [label for label in labels if not label.startswith("cv_")] == ["cv1", "cv2"]


@pytest.mark.parametrize(
    "name", ["a\nPRINT ARG=a", "a b", "a,b", "(.*)", "a.*", "{a}", "a#", "a\n", "...", "slow1"]
)
def test_a_column_name_is_a_label_and_nothing_more(name):
    data = table(name, "b")
    with pytest.raises(sm.InputError, match="label"):
        sm.to_plumed(data, sm.TICA().fit(data))


def test_residue_names_stay_in_comments(tmp_path):
    traj = peptide()
    traj.top.residue(1).name = "X\nPRINT"
    traj.save(str(tmp_path / "a.xtc"))
    data = sm.read([tmp_path / "a.xtc"], top=traj.top)
    assert all(
        "PRINT" not in line.split("#")[0] for line in sm.to_plumed(data, sm.TICA().fit(data)).splitlines()
    )


@pytest.mark.parametrize("features", ["positions", md.compute_rg])
def test_features_that_plumed_cannot_compute(tmp_path, features):
    paths, top = write_system(tmp_path, 1, 100)
    data = sm.read(paths, top=top, features=features)
    with pytest.raises(sm.InputError, match="torsions, distances or contacts"):
        sm.to_plumed(data, sm.TICA().fit(data))


def test_bad_requests():
    data = table("a", "b")
    tica, laplacian = sm.TICA().fit(data), sm.KernelTICA(kernel="laplacian", sigma=1, max_rank=5).fit(data)
    for arguments, settings, message in [
        ((data,), {}, "at least one"),
        ((data[0], tica), {}, "named columns"),
        ((data, sm.TICA()), {}, "fitted"),
        ((data, laplacian), {}, "gaussian"),
        ((data, tica, tica), {}, "order"),
        ((data, tica), {"prefix": "a b"}, "prefix"),
        ((data, tica), {"n_components": 3}, "only 2"),
    ]:
        with pytest.raises(sm.InputError, match=message):
            sm.to_plumed(*arguments, **settings)
