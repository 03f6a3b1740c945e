import mdtraj as md
import numpy as np
import pytest
from molecules import DT, TIMESCALE, peptide, wrapped, write_system

import slowmodes as sm
from slowmodes.data.features import Backbone, CaDistances, Contacts, Custom, Distances, Positions, parse
from slowmodes.data.md import read_md

ALL = ["backbone", "sidechains", "ca-distances", "contacts", "distances:name OG:water", "positions"]


@pytest.fixture
def measure(tmp_path):
    def measure(traj, features, top=None):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.trr"
        traj.save(str(path))
        [found], featurizer = read_md([path], traj if top is None else top, features)
        return found.runs[0].read(0, len(traj)), featurizer

    return measure


def atoms_of(featurizer):
    return [column.atoms for column in featurizer.columns]


@pytest.mark.parametrize("angles", [(90, 90, 90), (60, 60, 90)])
@pytest.mark.parametrize(
    "features",
    [
        *ALL,
        "ca-distances:resid 0 29",
        "positions:resid 0 29",
        "positions:all",
        md.compute_rg,
        Custom(md.compute_rg, "resid 0 29"),
    ],
    ids=lambda value: getattr(value, "__name__", str(value)),
)
def test_split_molecules_give_the_same_features(measure, features, angles):
    traj = peptide(30, 10, n_waters=3, angles=angles)
    split = wrapped(traj)
    np.testing.assert_allclose(measure(split, features)[0], measure(traj, features, split)[0], atol=2e-4)


def test_ca_distances_may_exceed_half_the_box(measure):
    traj = peptide(30, 5)
    values, featurizer = measure(wrapped(traj), "ca-distances")
    assert values.shape == (5, 27 * 28 // 2) and values.max() > 1.5 * np.sqrt(3)
    np.testing.assert_allclose(values, md.compute_distances(traj, atoms_of(featurizer), False), atol=1e-4)
    assert featurizer.names[0] == "d(A:ALA1:CA-A:SER4:CA)"
    assert featurizer.residues[0] == ("A:ALA1", "A:SER4")


def test_two_chains_have_distinct_names_and_meet_by_the_minimum_image(measure):
    one, other = peptide(4, 5, box=5), peptide(4, 5, box=5, seed=1)
    other.xyz += [4.0, 0, 0]
    values, featurizer = measure(one.stack(other), "ca-distances")
    assert len({label for pair in featurizer.residues for label in pair}) == 8
    assert values.shape[1] == 16 + 2 and values.max() < 2.5


@pytest.mark.parametrize("angles", [(90, 90, 90), (60, 60, 90)])
def test_distances_and_contacts_agree_with_mdtraj(measure, angles):
    traj = peptide(n_frames=5, n_waters=4, angles=angles)
    values, featurizer = measure(traj, Distances("name CA", "water and name O"))
    assert values.shape == (5, 24)
    np.testing.assert_allclose(values, md.compute_distances(traj, atoms_of(featurizer)), atol=1e-5)
    values, featurizer = measure(traj, Contacts(cutoff=0.9))
    assert {traj.top.atom(i).name for pair in atoms_of(featurizer) for i in pair} == {"CB"}
    expected = 1 / (1 + (md.compute_distances(traj, atoms_of(featurizer)) / 0.9) ** 6)
    np.testing.assert_allclose(values, expected, atol=1e-5)


def test_overlapping_selections_give_each_pair_once(measure):
    assert measure(peptide(n_frames=2), "distances:index 0 1 2:index 1 2 3")[0].shape[1] == 6


def test_sidechains(measure):
    traj = peptide(n_frames=5)
    values, featurizer = measure(traj, "sidechains:resid 0 to 3")
    np.testing.assert_allclose(values[:, 1::2], np.sin(md.compute_chi1(traj)[1][:, :2]), atol=1e-5)
    assert featurizer.names[:2] == ["cos(chi1 A:SER2)", "sin(chi1 A:SER2)"]


def test_swapping_like_atoms_changes_little(shared, measure):
    traj = md.load(shared / "asp7" / "asp7.pdb")
    before, featurizer = measure(traj, "sidechains")
    first, second = traj.top.select("name OD1"), traj.top.select("name OD2")
    traj.xyz[:, np.r_[first, second]] = traj.xyz[:, np.r_[second, first]]
    assert "cos(2chi2 A:ASP1)" in featurizer.names
    # Not to zero, as the groups are not quite flat. Plain cos and sin would change sign.
    assert np.abs(measure(traj, "sidechains")[0] - before).mean() < 0.15


def test_positions_are_superposed(measure):
    traj = peptide(n_frames=5)
    values, featurizer = measure(traj, "positions")
    alphas = traj.atom_slice(traj.top.select("name CA")).center_coordinates()
    np.testing.assert_allclose(values.reshape(5, -1, 3), alphas.superpose(alphas[0]).xyz, atol=1e-3)
    assert featurizer.names[:4] == ["x(A:ALA1:CA)", "y(A:ALA1:CA)", "z(A:ALA1:CA)", "x(A:SER2:CA)"]


@pytest.mark.parametrize("coordinates", [True, False])
def test_spec_gives_the_same_columns_for_other_runs(tmp_path, coordinates):
    paths, top = write_system(tmp_path, 2, 5, n_waters=2)
    top = top if coordinates else md.load_topology(top)
    both, featurizer = read_md(paths, top, [*ALL, Contacts("resid 0 to 4", cutoff=1, every=2)])
    [second], again = read_md(paths[1:], top, featurizer.spec)
    assert (again.names, again.spec) == (featurizer.names, featurizer.spec)
    assert len(set(again.names)) == len(again.names) == len(again.residues)
    np.testing.assert_array_equal(second.runs[0].read(0, 5), both[1].runs[0].read(0, 5))


def test_large_proteins_are_thinned_or_refused(measure):
    traj = peptide(300, 1)
    assert 1000 <= measure(traj, "ca-distances")[0].shape[1] <= 2016
    for features in ("distances:protein", "ca-distances:every=1", "contacts:every=1"):
        with pytest.raises(sm.InputError, match="GB of memory"):
            measure(traj, features)


def test_a_function_gets_its_selection(measure):
    traj = peptide(n_frames=5, n_waters=2)
    values, featurizer = measure(traj, ["backbone", Custom(md.compute_rg, "protein", names=["rg"])])
    np.testing.assert_allclose(values[:, -1], md.compute_rg(traj.remove_solvent()), atol=1e-5)
    assert (featurizer.names[-1], featurizer.spec) == ("rg", None)


def test_spelling():
    text = "backbone:resid >= 2 + ca-distances:every=2,distances:resname 'Na+':name == CA"
    assert parse(text) == [
        Backbone("resid >= 2"),
        CaDistances(every=2),
        Distances("resname 'Na+'", "name == CA"),
    ]
    positions = Positions("name CA", "C:/runs/a.pdb")
    assert parse(str(positions)) == [positions]


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ("torsions", "Choose from backbone"),
        ("distances", "distances:SELECTION:OTHER"),
        ("backbone:every=2", "not of the form"),
        ("backbone:nonsense and", "not an MDTraj selection"),
        ("backbone:resname LIG", "matches no atom"),
        ("backbone:water", "no phi or psi"),
        ("ca-distances:every=0", "whole number"),
        ("ca-distances:resid 0 1", "residues apart"),
        ("contacts:cutoff=wide", "positive length"),
        ("distances:index 0", "needs two"),
        ("positions:index 0", "at least 3 atoms"),
        ([], "must be a name"),
        (Backbone, "not the class"),
        (lambda frames: 1.0, "one row for each frame"),
        (lambda frames: np.eye(len(frames)), "always return the same"),
        (Custom(md.compute_rg, names=["a", "b"]), "2 name"),
    ],
)
def test_bad_features(measure, features, message):
    with pytest.raises(sm.InputError, match=message):
        measure(peptide(n_frames=3, n_waters=1), features)


def test_tica_finds_the_generated_flip(tmp_path):
    paths, top = write_system(tmp_path, 2, 10_000, n_residues=4)
    tica = sm.TICA(lag="100 ps").fit(sm.read(paths, top=top))
    assert tica.timescales_[0] == pytest.approx(TIMESCALE * DT, rel=0.25)
