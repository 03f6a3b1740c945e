import pickle
import struct
import subprocess
import sys

import mdtraj as md
import numpy as np
import pytest
from molecules import peptide, write_system

import slowmodes as sm
from slowmodes.data import md_files, md_run, workers
from slowmodes.data.md import is_md_file, read_md

pytestmark = pytest.mark.filterwarnings("ignore:.*netCDF4")
SUFFIXES = [".xtc", ".trr", ".dcd", ".nc", ".h5"]


def opened(traj, path, features=None):
    traj.save(str(path))
    return read_md([path], traj.topology, features)[0][0]


def values(recording):
    return np.concatenate([run.read(0, run.length) for run in recording.runs])


def torsions(traj):
    angles = np.hstack([md.compute_phi(traj)[1], md.compute_psi(traj)[1]])
    return np.stack([np.cos(angles), np.sin(angles)], axis=2).reshape(len(traj), -1)


def codes(recording):
    return [note.code for note in recording.notes]


def test_suffixes_are_known_without_mdtraj():
    assert is_md_file("a.XTC") and not is_md_file("COLVAR")
    code = "import sys, slowmodes.data.md; sys.exit('mdtraj' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_format_in_chunks_and_in_silence(tmp_path, monkeypatch, capfd, suffix):
    monkeypatch.setattr(md_run, "CHUNK_ATOMS", 1000)
    traj = peptide(n_frames=100, n_waters=5)
    found = opened(traj, tmp_path / f"a{suffix}")
    (run,) = found.runs
    assert len(run.jobs()) == 5
    np.testing.assert_allclose(run.read(15, 67), torsions(traj)[15:67], atol=0.03)
    assert len(run.jobs()) == 1
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(run)).read(0, 100)[15:67], run.read(15, 67))
    assert (found.interval, found.time_unit) == ((None, None) if suffix == ".dcd" else (10, "ps"))
    md_files._c_library().fflush(None)
    assert capfd.readouterr() == ("", "")


def test_the_five_frame0_files_agree(shared):
    folder = shared / "formats" / "traj"
    angles = []
    for suffix in SUFFIXES:
        top = None if suffix == ".h5" else folder / "native.pdb"
        columns = values(read_md([folder / f"frame0{suffix}"], top)[0][0])
        expected = torsions(md.load(folder / f"frame0{suffix}", **({"top": top} if top else {})))
        np.testing.assert_allclose(columns, expected, atol=1e-5)
        angles.append(columns[:, ::2] + 1j * columns[:, 1::2])
    assert np.shape(angles) == (5, 501, 2)
    # Two of the files are stored rounded, which moves a torsion by up to 0.0337 rad.
    assert np.abs(np.angle(angles / angles[0])).max() < 0.034


def test_amber_files_without_times(shared):
    folder = shared / "formats" / "traj"
    [found], featurizer = read_md([folder / "tz2.nc"], folder / "tz2.parm7")
    assert (found.interval, found.time_unit, len(values(found))) == (None, None, 101)
    assert featurizer.names[0] == "cos(phi A:TRP2)"


def test_the_pentapeptide_passes_despite_its_misnamed_hydrogen(shared):
    folder = shared / "pentapeptide"
    path, top = min(folder.glob("*.xtc")), folder / "pentapeptide-impl-solv.pdb"
    [found], _ = read_md([path], top)
    assert (found.interval, found.notes) == (100, [])
    np.testing.assert_allclose(values(found), torsions(md.load(path, top=top)), atol=1e-5)


def test_the_topologies_of_asp7(shared):
    paths = [shared / "asp7" / "asp7.xtc"]
    assert read_md(paths, shared / "asp7" / "asp7.pdb")[0][0].interval == 500
    with pytest.raises(sm.InputError, match=r"57 atoms.*73"):
        read_md(paths, shared / "asp7" / "asp7_with_H.pdb")
    with pytest.raises(sm.InputError, match="another order"):
        read_md(paths, shared / "asp7" / "asp7_WRONG_ATOM_ORDER.pdb")


def test_gro_and_psf_topologies(tmp_path):
    traj = peptide(n_frames=5)
    expected = values(opened(traj, tmp_path / "a.xtc"))
    traj[0].save(str(tmp_path / "a.gro"))
    lines = ["PSF", "", "1 !NTITLE", " REMARKS", "", f"{traj.n_atoms} !NATOM"]
    lines += [
        f"{a.index + 1} A {a.residue.resSeq} {a.residue.name} {a.name} {a.name} 0.0 {a.element.mass} 0"
        for a in traj.top.atoms
    ]
    lines += ["", f"{traj.top.n_bonds} !NBOND: bonds"]
    lines += [f"{a.index + 1} {b.index + 1}" for a, b in traj.top.bonds]
    (tmp_path / "a.psf").write_text("\n".join(lines) + "\n\n")
    for top in ("a.gro", "a.psf"):
        np.testing.assert_array_equal(values(read_md([tmp_path / "a.xtc"], tmp_path / top)[0][0]), expected)


def test_every_file_is_checked_against_the_topology(tmp_path):
    paths, top = write_system(tmp_path, n_frames=3)
    traj = peptide(n_frames=3)
    traj.xyz[:, [3, 4]] = traj.xyz[:, [4, 3]]
    traj.save(str(paths[1]))
    with pytest.raises(sm.InputError, match=r"run1\.xtc.*another order"):
        read_md(paths, top)
    peptide(n_frames=3, n_waters=1).save(str(paths[1]))
    with pytest.raises(sm.InputError, match=r"run1\.xtc has 36 atoms"):
        read_md(paths, top)


@pytest.mark.parametrize(
    ("top", "message"), [(None, "needs a topology"), ("no.pdb", "no file"), ("bad.pdb", "as a topology")]
)
def test_unusable_topologies(tmp_path, top, message):
    paths, _ = write_system(tmp_path, 1, 3)
    (tmp_path / "bad.pdb").write_text("not a structure\n")
    with pytest.raises(sm.InputError, match=message):
        read_md(paths, top and tmp_path / top)


def test_no_torsion_crosses_a_missing_residue(tmp_path):
    whole = peptide(7, 5)
    traj = whole.atom_slice(whole.top.select("not resid 3"))
    for residue in traj.top.residues:  # renumbered, so that only geometry shows the gap
        residue.resSeq = residue.index + 1
    traj[0].save(str(tmp_path / "a.pdb"))
    traj.save(str(tmp_path / "a.xtc"))
    [found], featurizer = read_md([tmp_path / "a.xtc"], tmp_path / "a.pdb")
    assert len(featurizer.names) == 2 * (10 - 2)
    assert not {"cos(psi A:ALA3)", "cos(phi A:ALA4)"} & set(featurizer.names)
    assert codes(found) == ["chain_break"]


@pytest.mark.parametrize("suffix", [".xtc", ".trr", ".nc", ".h5"])
@pytest.mark.parametrize(
    ("times", "interval", "lengths", "notes"),
    [
        (np.zeros(60), None, [60], []),
        (np.arange(60) // 3, None, [60], []),
        (np.arange(60), None, [60], ["no_times"]),
        (1e6 + 0.2 * np.arange(60), 0.2, [60], []),
        (2e7 + np.arange(60), 1, [60], []),
        (2 * np.r_[:40, 39:59], 2, [59], ["repeated_frames"]),
        (2 * np.r_[:40, 10:30], 2, [40, 20], ["restart"]),
        (2 * np.r_[:20, 30:50, 40:60], 2, [20, 20, 20], ["restart"]),
    ],
)
def test_time_stamps(tmp_path, suffix, times, interval, lengths, notes):
    traj = peptide(3, 60, box=None)
    traj.time = times
    found = opened(traj, tmp_path / f"a{suffix}")
    assert (found.interval, [run.length for run in found.runs], codes(found)) == (interval, lengths, notes)
    assert found.time_unit == (interval and "ps")


@pytest.mark.parametrize("suffix", [".xtc", ".trr", ".dcd"])
def test_a_killed_run_keeps_its_whole_frames(tmp_path, capfd, suffix):
    [path], top = write_system(tmp_path, 1, 20, suffix=suffix)
    expected = values(read_md([path], top)[0][0])
    path.write_bytes(path.read_bytes()[:-10])
    [found], _ = read_md([path], top)
    np.testing.assert_array_equal(values(found), expected[:-1])
    assert codes(found) == ["truncated"]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_unreadable_files_are_named(tmp_path, suffix):
    [path], top = write_system(tmp_path, 1, 20, suffix=suffix)
    for content in (path.read_bytes()[:150], b"", b"some text\n" * 100):
        path.write_bytes(content)
        with pytest.raises(sm.InputError, match="run0"):
            read_md([path], top)
    with pytest.raises(sm.InputError, match="cannot be opened"):
        read_md([tmp_path / f"absent{suffix}"], top)


def test_trr_frames_of_velocities_alone_are_refused(tmp_path):
    [path], top = write_system(tmp_path, 1, 4, suffix=".trr")
    content = bytearray(path.read_bytes())
    at = len(content) // 4 + 52
    struct.pack_into(">2i", content, at, 0, *struct.unpack_from(">i", content, at))
    path.write_bytes(content)
    with pytest.raises(sm.InputError, match="frame 1 holds velocities"):
        read_md([path], top)


def test_processes_decode_one_long_file(tmp_path, monkeypatch):
    monkeypatch.setattr(md_run, "CHUNK_ATOMS", 2000)
    monkeypatch.setattr(workers, "_WORTH_PROCESSES", 0)
    traj = peptide()
    (run,) = opened(traj, tmp_path / "a.trr", ["backbone", lambda frames: md.compute_rg(frames)]).runs
    with sm.options(threads=2):
        workers.decode(run.jobs())
    assert run.jobs() == []
    np.testing.assert_allclose(run.read(0, 200), np.c_[torsions(traj), md.compute_rg(traj)], atol=1e-5)


def test_dask_workers_decode_their_own_chunks(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(md_run, "CHUNK_ATOMS", 5000)
    paths, top = write_system(tmp_path, 2, 400)
    data = sm.read(paths, top=top, features=["backbone", lambda frames: md.compute_rg(frames)])
    with (
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        remote = sm.TICA(5, 1).fit(data, client=client)
    assert not any(run.jobs() for run in data.runs)
    np.testing.assert_allclose(remote.eigenvalues_, sm.TICA(5, 1).fit(list(data)).eigenvalues_)
