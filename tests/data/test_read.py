"""`read`: which files, which columns, what interval, and which runs."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import slowmodes as sm
from slowmodes.data.runs import FileRun

X = np.random.default_rng(0).normal(size=(30, 3))


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(name, times, header="time (ps),a,b"):
    """Column a is the time and b its negative, so that a frame can be told by its value."""
    np.savetxt(name, [[t, t, -t] for t in times], fmt="%g", delimiter=",", header=header, comments="")
    return name


def codes(data):
    return {note.code for note in data.notes}


def test_patterns_lists_and_repeats(tmp_path):
    (tmp_path / "runs").mkdir()
    for n in (10, 2, 3):
        table(f"runs/r{n}.csv", range(n))
    (tmp_path / "runs" / "list.txt").write_text("# inputs\nr3.csv\n\nr1*.csv\n")
    assert sm.read("runs/*.csv").lengths == [2, 3, 10]
    assert sm.read((tmp_path / "runs").glob("r3*")).lengths == [3]
    assert sm.read("@runs/list.txt").lengths == [3, 10]
    twice = sm.read(["runs/r3.csv", tmp_path / "runs" / "r3.csv"])
    assert (twice.lengths, "repeated_file" in codes(twice)) == ([3], True)


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        ("no.csv", "There is no file no.csv"),
        ("*.xtc", "No file matches"),
        (".", "is a folder"),
        ([], "No input files"),
        ("@loop.txt", "lists itself"),
    ],
)
def test_missing_inputs(tmp_path, paths, message):
    (tmp_path / "loop.txt").write_text("@loop.txt")
    with pytest.raises(sm.InputError, match=message):
        sm.read(paths)


def test_columns_are_matched_by_name_across_files():
    files = [table("1.csv", [1, 2]), table("2.csv", [1, 2], "time (ps),b,a")]
    assert [run[0].tolist() for run in sm.read(files)] == [[1, -1], [-1, 1]]
    assert sm.read(files, columns=["b", "a"])[0][0].tolist() == [-1, 1]
    files.append(table("3.csv", [1, 2], "time (ps),a,c"))
    assert (sm.read(files).names, "columns_differ" in codes(sm.read(files))) == (["a"], True)
    with pytest.raises(sm.InputError, match=r"3\.csv has no column 'b'. It has time \(ps\), a, c"):
        sm.read(files, columns="a, b")


def test_intervals_must_agree():
    first = table("1.csv", [0, 10, 20])
    assert sm.read([first, table("2.csv", [0, 0.01, 0.02], "time (ns),a,b")]).dt == 10
    with pytest.raises(sm.InputError, match=r"1\.csv has frames 10 ps apart, but 3\.csv has them 5 ps"):
        sm.read([first, table("3.csv", [0, 5, 10])])
    assert sm.read([first, table("4.csv", [0, 1, 2], "frame,a,b")]).dt is None


@pytest.mark.parametrize(
    ("header", "options", "clock"),
    [
        ("time (ps)", {"stride": 3}, (6, "ps")),
        ("time (ps)", {"time_unit": "ns"}, (0.002, "ns")),
        ("time (ps)", {"dt": "2 sweeps", "stride": 2}, (4, "sweeps")),
        ("time (min)", {}, (2, "min")),
        ("time", {"stride": 2}, (None, None)),
        ("time", {"time_unit": "ps"}, (2, "ps")),
        ("step", {"dt": 4, "time_unit": "fs"}, (4, "fs")),
    ],
)
def test_the_interval(header, options, clock):
    data = sm.read(table("1.csv", range(0, 20, 2), f"{header},a,b"), **options)
    assert (data.dt, data.time_unit) == clock


def test_steps_are_not_times():
    with pytest.raises(sm.InputError, match="Give dt as well"):
        sm.read(table("1.csv", range(5), "step,a,b"), time_unit="ps")


def test_an_interval_that_contradicts_the_file_warns():
    with pytest.warns(sm.SlowmodesWarning, match="1 ps apart by its own times"):
        assert sm.read(table("1.csv", range(5)), dt="2 ps").dt == 2
    assert "interval_overridden" not in codes(sm.read("1.csv", dt="0.001 ns"))


def test_joining_comes_before_discard_and_stride():
    files = [table("1.csv", range(5)), table("2.csv", range(4, 8)), table("3.csv", range(8, 12))]
    files.append(table("4.csv", range(4)))
    assert (sm.read(files).lengths, "could_join" in codes(sm.read(files))) == ([5, 4, 4, 4], True)
    data = sm.read(files, join=True, discard="1.5 ps", stride=3)
    assert [run[:, 0].tolist() for run in data] == [[2, 5, 8, 11], [2]]
    assert data.origin(0, 1) == ("2.csv", 1)
    assert {"joined", "not_joined"} <= codes(data)


@pytest.mark.parametrize(("value", "lengths"), [(2.5, [3]), (9.5, [2, 2])])
def test_a_colvars_restart_joins_unasked_where_its_values_agree(tmp_path, value, lengths):
    (tmp_path / "1.traj").write_text("# step x\n0 1.5\n10 2.5\n")
    (tmp_path / "2.traj").write_text(f"# step x\n10 {value}\n20 3.5\n")
    assert sm.read("*.traj").lengths == lengths


def test_discard_drops_short_runs_and_refuses_to_drop_all():
    data = sm.read([X, X[:5]], discard=10)
    assert (data.lengths, "runs_discarded" in codes(data)) == ([20], True)
    with pytest.raises(sm.InputError, match="leaves none"):
        sm.read(X, discard="30frames")
    with pytest.raises(sm.InputError, match="no known frame interval"):
        sm.read(X, discard="1 ns")


def test_periodic_adds_to_the_file_or_overrules_it(tmp_path):
    text = "#! FIELDS time a b\n#! SET min_a 0\n#! SET max_a 4\n0 1 2\n1 3 1\n"
    (tmp_path / "COLVAR").write_text(text)
    assert sm.read("COLVAR", periodic={"b*": "degrees"}).periodic == {"a": (0, 4), "b": (-180, 180)}
    assert sm.read("COLVAR", periodic=False).periodic == {}
    (tmp_path / "COLVAR2").write_text(text.replace("max_a 4", "max_a 360"))
    with pytest.raises(sm.InputError, match="from 0 to 360 in COLVAR2"):
        sm.read("COLVAR*")


def test_arrays_take_the_same_options():
    data = sm.read([X, X[:9]], columns=[2, 0], dt="1 ns", stride=2, discard="3 ns")
    np.testing.assert_array_equal(data[0], X[3::2, [2, 0]])
    assert (data.dt, data.lengths, data.named) == (2, [14, 3], False)
    again = sm.read(data, columns="x0", stride=2)
    assert (again.dt, again.names) == (4, ["x0"])


def test_a_data_frame_is_read_as_its_file_would_be():
    data = sm.read(pd.read_csv(table("1.csv", [0, 2, 4, 0, 2])))
    assert (data.names, data.dt, data.lengths) == (["a", "b"], 2, [3, 2])


@pytest.mark.parametrize("array", [X, np.asfortranarray(X), X.astype("f4"), X[:, 0]])
def test_npy_stays_on_disk(array):
    np.save("x.npy", array)
    data = sm.read("x.npy")
    assert isinstance(data.runs[0], FileRun)
    np.testing.assert_array_equal(data[0], array.reshape(30, -1))


def test_an_array_whose_first_column_is_a_clock_is_noted():
    assert "time_as_feature" in codes(sm.read(np.column_stack([np.arange(30), X])))


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros((4, 5, 3)), r"shape \(4, 5, 3\)"),
        (np.array([X, X[:3]], dtype=object), "Python objects"),
        (np.zeros(3, complex), "real numbers"),
        (np.zeros((0, 3)), "no frames"),
    ],
)
@pytest.mark.parametrize(("name", "save"), [("x.npy", np.save), ("x.npz", np.savez)])
def test_arrays_that_are_no_runs(array, message, name, save):
    save(name, array)
    with pytest.raises(sm.InputError, match=message):
        sm.read(name)


def test_npz_holds_runs_or_columns():
    np.savez("runs.npz", X[:, 0], X[:, 1])
    assert sm.read("runs.npz").lengths == [30, 30]
    np.savez_compressed("columns.npz", time_ns=np.arange(30) / 2, phi=X[:, 0], psi=X[:, 1])
    data = sm.read("columns.npz")
    assert (data.names, data.dt) == (["phi", "psi"], 0.5)
    np.savez("mixed.npz", labels=np.zeros(9), P=np.eye(3))
    assert sm.read("mixed.npz:labels").lengths == [9]
    with pytest.raises(sm.InputError, match=r"Name one, as in mixed\.npz:labels"):
        sm.read("mixed.npz")


def test_md_files_take_the_same_options(shared):
    folder = shared / "formats" / "traj"
    whole = sm.read(folder / "frame0.xtc", top=folder / "native.pdb")
    data = sm.read(folder / "frame0.xtc", top=folder / "native.pdb", columns=[1], stride=5, discard=1)
    np.testing.assert_array_equal(data[0], whole[0][1::5, [1]])
    assert data.dt == pytest.approx(5 * whole.dt)
    with pytest.raises(sm.InputError, match="files of one kind"):
        sm.read([folder / "frame0.xtc", table("1.csv", range(3))])


def test_a_small_table_needs_no_heavy_library():
    code = "import sys, slowmodes; slowmodes.read('1.csv'); assert not {'mdtraj', 'numba'} & {*sys.modules}"
    table("1.csv", range(3))
    subprocess.run([sys.executable, "-c", code], check=True)
