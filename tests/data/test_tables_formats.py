"""Each format, on samples small enough to read by eye."""

import gzip
import math

import numpy as np
import pytest

import slowmodes as sm
from slowmodes.data.tables.plumed import bound

PLUMED = "#! FIELDS time phi d\n#! SET min_phi -pi\n#! SET max_phi pi\n"
XVG = '# made by gmx\n@    xaxis  label "Time (ps)"\n@    yaxis  label "Distance (nm)"\n'
RAMA = '@    xaxis  label "Phi"\n@    yaxis  label "Psi"\n'
COLVARS = "# step         "


@pytest.fixture
def read(tmp_path):
    def read(text, name="table.dat", **options):
        raw = text.encode()
        (tmp_path / name).write_bytes(gzip.compress(raw) if name.endswith(".gz") else raw)
        return sm.read(tmp_path / name, **options)

    return read


def codes(data):
    return {note.code for note in data.notes}


def rows(*times):
    return "".join(f" {time:f} 0.{index} 7.{index}\n" for index, time in enumerate(times))


@pytest.mark.parametrize("name", ["COLVAR", "COLVAR.gz"])
def test_plumed_has_names_and_ranges_but_no_unit(read, name):
    data = read(PLUMED + rows(0, 0.2, 0.4), name)
    assert (data.names, data.periodic, data.dt) == (["phi", "d"], {"phi": (-math.pi, math.pi)}, None)
    assert data[0].tolist() == [[0.0, 7.0], [0.1, 7.1], [0.2, 7.2]]
    assert "no_interval" in codes(data)


@pytest.mark.parametrize(
    ("text", "value"),
    [("-pi", -math.pi), ("2*pi", 2 * math.pi), ("+0.5pi", math.pi / 2), ("pi/2", math.pi / 2), ("0", 0.0)],
)
def test_bounds(text, value):
    assert bound(text) == value


def test_a_bound_is_never_evaluated(read):
    with pytest.raises(sm.InputError, match="line 3: the bound"):
        read(PLUMED.replace("max_phi pi", "max_phi exit()") + rows(0, 1))


@pytest.mark.parametrize(
    ("times", "lengths", "code"),
    [
        ((4, 5, 6), [7], "no_interval"),
        ((3, 4, 5), [6], "repeated_frames"),
        ((2, 3, 4), [4, 3], "restart"),
        ((0, 1, 2), [4, 3], "restart"),
        ((9, 10, 11), [4, 3], "restart"),
    ],
)
def test_plumed_restarts(read, times, lengths, code):
    data = read(PLUMED + rows(0, 1, 2, 3) + PLUMED + rows(*times))
    assert data.lengths == lengths
    assert code in codes(data)
    assert data.origin(len(data) - 1, lengths[-1] - 1).frame == 6


def test_a_restart_matches_columns_by_name(read):
    text = "#! FIELDS time a b c\n0 1 2 3\n1 4 5 6\n#! FIELDS time b new a\n2 8 0 7\n"
    data = read(text)
    assert (data.names, data[0].tolist()) == (["a", "b"], [[1, 2], [4, 5], [7, 8]])
    assert "columns_differ" in codes(data)
    with pytest.raises(sm.InputError, match="from line 5, has no column 'c'"):
        read(text, columns="c")


@pytest.mark.parametrize("after", ["", PLUMED + rows(3, 4)])
@pytest.mark.parametrize("cut", [" 3.000000 0.3 7", " 3.0"])
def test_a_line_cut_short_by_a_kill_is_dropped(read, cut, after):
    data = read(PLUMED + rows(0, 1, 2) + cut + after)
    assert data.lengths == [5 if after else 3]
    assert "unfinished_line" in codes(data)


def test_bookkeeping_is_left_out_and_a_varying_bias_is_noted(read):
    text = "#! FIELDS time t ene m.bias m.rct w.force2 r.t_cntr\n0 1 2 3 4 5 6\n1 2 3 4 5 6 7\n"
    assert read(text).names == read(text, columns="*").names == ["t"]
    assert "biased" in codes(read(text, columns="t"))
    assert read(text, columns="ene,*.bias,time")[0][1].tolist() == [3, 4, 1]
    assert "biased" not in codes(read("#! FIELDS time x wall.bias\n0 1 0\n1 2 0\n"))


@pytest.mark.parametrize(("label", "unit"), [("ps", "ps"), ("ns", "ns"), (r"\xm\f{}s", "us")])
def test_xvg_names_and_unit(read, label, unit):
    legends = '@ s0 legend "Rg"\n@ s1 legend "Rg\\sX\\N"\n'
    data = read(XVG.replace("ps", label) + legends + rows(0, 2, 4))
    assert (data.names, data.dt, data.time_unit) == (["Rg", "RgX"], 2, unit)


def test_xvg_error_bars_are_no_features(read):
    data = read(XVG + "@TYPE xydy\n" + rows(0, 2, 4))
    assert (data.names, data[0][:, 0].tolist()) == (["Distance"], [0, 0.1, 0.2])


def test_xvg_sets_are_columns(read):
    first = '@ with g0\n@ yaxis label "vec 1"\n0 1\n5 2\n&\n'
    second = '@ with g1\n@ xaxis label "Time (ps)"\n@ yaxis label "vec 2"\n0 3\n5 4\n&\n'
    data = read(first + second)
    assert (data.names, data.dt, data[0].tolist()) == (["vec 1", "vec 2"], 5, [[1, 3], [2, 4]])
    assert read(first + second, columns="vec 2")[0].tolist() == [[3], [4]]
    with pytest.raises(sm.InputError, match=r"set 2, from line 9, does not have the times"):
        read(first + second.replace("5 4", "6 4"))


def test_an_xvg_that_is_no_time_series_is_refused(read):
    with pytest.raises(sm.InputError, match="'Residue', so this is not a time series"):
        read(XVG.replace("Time (ps)", "Residue") + rows(1, 2, 3))


def rama(residues, n_frames):
    return "".join(f"{-i} {i} {name}\n" for i, name in enumerate(residues * n_frames))


def test_rama_has_two_periodic_columns_for_each_residue(read):
    data = read(RAMA + rama(["ALA-2", "GLY-3", "ALA-2"], 4) + "1 1 ALA-2\n")
    assert data.names == ["phi:ALA-2", "psi:ALA-2", "phi:GLY-3", "psi:GLY-3", "phi:ALA-2_2", "psi:ALA-2_2"]
    assert (data.lengths, data[0][1].tolist()) == ([4], [-3, 3, -4, 4, -5, 5])
    assert set(data.periodic.values()) == {(-180, 180)}


def test_rama_with_a_missing_row_is_refused(read):
    text = rama(["A-1", "B-2", "C-3"], 9).replace("-13 13 B-2\n", "")
    with pytest.raises(sm.InputError, match="row 14"):
        read(RAMA + text)


def test_rama_of_identical_chains_is_noticed(read):
    angles = np.random.default_rng(0).normal(size=(200, 2)) + np.tile([[-60], [60]], (100, 1))
    assert "interleaved" in codes(read(RAMA + "".join(f"{a} {b} ALA-2\n" for a, b in angles)))


def test_colvars_vectors_repeated_headers_and_twin_steps(read):
    header = COLVARS + "v r_1 fa_v v_r_1 E_wall\n"
    lines = [f" {10 * i} ( {i} , 2 , 3 ) 4 ( 0 , 0 , {i} ) 5 0\n" for i in range(4)]
    data = read(header + "".join(lines[:2]) + header + lines[2] + header + "".join(lines[2:]))
    assert data.names == ["v.x", "v.y", "v.z", "r_1"]
    assert data[0].tolist() == [[i, 2, 3, 4] for i in range(4)]
    assert {"biased", "repeated_frames"} <= codes(data)


@pytest.mark.parametrize(
    ("header", "index", "names"),
    [
        ("#Frame phi:2 d\n", True, ["phi:2", "d"]),
        ("#phi:2 d\n", False, ["phi:2", "d"]),
        ("", True, ["x1", "x2"]),
    ],
)
def test_cpptraj_with_and_without_header_and_index(read, header, index, names):
    values = [[-60.5, 3.0], [70.5, 1.0], [-65.5, 2.5]]
    data = read(header + "".join(f"{n if index else ''} {a} {b}\n" for n, (a, b) in enumerate(values, 1)))
    assert (data.names, data[0].tolist(), data.dt) == (names, values, None)
    assert data.periodic == ({"phi:2": (-180, 180)} if header else {})


CLEAN = "Time (ps),a,b\n0.0,1.5,-2.25\n0.5,0.25,3.5\n1.0,-0.75,0.001\n1.5,2.5,4.5\n"
VALUES = [[1.5, -2.25], [0.25, 3.5], [-0.75, 0.001], [2.5, 4.5]]
VARIANTS = {
    "clean": CLEAN,
    **{f"separator {mark!r}": CLEAN.replace(",", mark) for mark in (";", "\t", "|", " ", "   ", ", ")},
    **{f"decimal comma {mark!r}": CLEAN.replace(",", mark).replace(".", ",") for mark in ";\t "},
    "quoted decimal comma": '"' + CLEAN.replace(",", '","').replace(".", ",").replace("\n", '"\n"')[:-1],
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n"),
    "empty rows": CLEAN + ",,\n,,\n",
    "title": "Run 3 at 300 K,,\n\n" + CLEAN,
    "no last newline": CLEAN[:-1],
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "openmm": CLEAN.replace("Time (ps),a,b", '#"Time (ps)","a","b"'),
    "savetxt": "# " + CLEAN.replace(",", " ").replace("Time (ps)", "time_ps"),
    "unit row": CLEAN.replace("Time (ps),a,b", "time,a,b\nps,nm,nm"),
    "pandas index": "".join(f"{n if n >= 0 else ''},{row}\n" for n, row in enumerate(CLEAN.splitlines(), -1)),
    "text column": CLEAN.replace("\n", ',"open, #1"\n').replace('b,"open, #1"', "b,state"),
}


@pytest.mark.parametrize("text", VARIANTS.values(), ids=VARIANTS)
def test_the_same_table_saved_another_way(read, text):
    data = read(text, "table.csv")
    assert (data.names, data.dt, data.time_unit, data[0].tolist()) == (["a", "b"], 0.5, "ps", VALUES)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1.5\n0.25\n3\n", [[1.5], [0.25], [3]]),
        ("x\n1,5\n0,25\n", [[1.5], [0.25]]),
        ("1,5\n0,05\n", [[1.5], [0.05]]),
        ("a,b\n1,5\n0,25\n", [[1, 5], [0, 25]]),
        ("0,1\n1.5,2.5\n0.5,3.5\n", [[1.5, 2.5], [0.5, 3.5]]),
        ('"a" "b"\n"1" 1.5 2.5\n"2" 0.5 3.5\n', [[1.5, 2.5], [0.5, 3.5]]),
        ("1.5 2D0 # first\n0.5 −3\n", [[1.5, 2], [0.5, -3]]),
    ],
)
def test_tables_with_little_to_go_by(read, text, values):
    assert read(text)[0].tolist() == values


def test_a_comma_that_could_be_either_is_noted(read):
    assert "ambiguous_comma" in codes(read("1,5\n7,25\n"))


@pytest.mark.parametrize("text", ["run,x\n1,0.5\n1,0.1\n2,0.7\n", "# x y\n0.5 1\n0.1 1\n# x y\n0.7 2\n"])
def test_runs_in_one_table_without_times_are_not_spliced(read, text):
    assert read(text).lengths == [2, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.25,3.5", "0.25"), "line 3: 2 value"),
        (CLEAN.replace("0.25,3.5", "0.25,3.5,1"), "line 3: 4 value"),
        (CLEAN.replace("0.25", "oops"), "line 3: 'oops' in column a"),
        (CLEAN.replace("0.0,1.5", "#DIV/0!,1.5"), "line 2: '#DIV/0!'"),
        ("t,a,b,c\nabout 0,1.5,2.5,x\n1,1,2,x\n2,3,1,x\n3,1,1,x\n", "line 2: 'about 0'"),
        (CLEAN + CLEAN, "line 6: the header comes again"),
        (CLEAN.replace(".", ","), "line 1: the header has 3 name"),
        (CLEAN.replace("0.5,", "nan,"), r"frame 1, column Time \(ps\)"),
        ("time,bias\n0,1\n1,2\n", "no column that looks like a feature"),
        ("a,b\n", "no rows of numbers"),
        ("", "no rows of numbers"),
        (PLUMED, "no complete rows"),
        (CLEAN.encode("utf-16-le").decode(), "UTF-16"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(sm.InputError, match=message):
        read(text)


def test_a_truncated_gzip_file_is_refused(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(CLEAN.encode())[:-12])
    with pytest.raises(sm.InputError, match="not a whole gzip file"):
        sm.read(tmp_path / "a.gz")


def test_rounded_times_are_one_run(read):
    data = read("t (s),x\n" + "".join(f"{i / 30:.3f},{i % 7}\n" for i in range(3000)))
    assert (data.lengths, data.dt) == ([3000], pytest.approx(1 / 30, rel=1e-4))


def test_uneven_times_are_refused_until_the_interval_is_given(read):
    times = np.random.default_rng(0).uniform(1, 2, 100).cumsum()
    text = "time,x\n" + "".join(f"{time},{i % 7}\n" for i, time in enumerate(times))
    with pytest.raises(sm.InputError, match="does not advance evenly"):
        read(text)
    assert read(text, dt="1.5 ms").lengths == [100]
