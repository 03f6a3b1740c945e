"""The quick parsers against the line-by-line one, large tables, and tables of any shape at all."""

import pickle
import subprocess
import sys
from contextlib import suppress
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import slowmodes as sm
from slowmodes.data.passes import Pass
from slowmodes.data.runs import ArrayRun
from slowmodes.data.tables import numbers, scan
from slowmodes.data.tables.layout import Layout

SEEDS = [
    "#! FIELDS time a b.bias\n#! SET min_a -pi\n#! SET max_a pi\n0 1 2\n1 2 3\n#! FIELDS time a\n1 .5\n2 1\n",
    '@ xaxis label "Time (ps)"\n@TYPE xydy\n@ s0 legend "a"\n0 1 2\n1 2 3\n&\n0 3 4\n1 4 5\n&\n',
    '@ xaxis label "Phi"\n@ yaxis label "Psi"\n1 2 A-1\n3 4 B-2\n5 6 A-1\n7 8 B-2\n',
    "# step         v fa_v\n0 ( 1 , 2 , 3 ) ( 0 , 0 , 1 )\n# step v fa_v\n1 ( 2 , 1 , 3 ) ( 0 , 1 , 1 )\n",
    "#Frame phi:2 d\n1 -60.5 3\n2 70.1 2\n#Frame phi:2 d\n3 10 1\n",
    'Title;;\n"t (s)";a;b\n0;1,5;x\n1;2,5;y\n2;0,5;z\n',
    ",run,a\n0,1,1.5\n1,1,2e-3\n2,2,nan\n",
    "1.5\t2\n0.5\t\n3\t4\n",
]
SCRAPS = [*'\n\r\t ,;|#@&"()-.e0\0é', "", "nan", "inf", "1e999", "1e-320", "9" * 30, "time", "\ufeff", "\x0c"]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("tables") / "table.csv"


def outcome(path):
    try:
        data = sm.read(path)
    except sm.InputError as error:
        return str(error)
    return data.names, data.dt, [run.tobytes() for run in data]


@settings(max_examples=600)
@given(
    st.sampled_from(SEEDS),
    st.lists(st.tuples(st.integers(0, 100), st.integers(0, 9), st.sampled_from(SCRAPS + SEEDS)), max_size=4),
)
def test_a_damaged_table_is_read_or_refused_alike_by_every_parser(path, text, edits):
    for start, length, scrap in edits:
        start %= len(text) + 1
        text = text[:start] + scrap + text[start + length :]
    path.write_bytes(text.encode())
    expected = outcome(path)
    for compiled in (False, True):
        with mock.patch.multiple(numbers, _SMALL=0, _numba_pays=mock.Mock(return_value=compiled)):
            assert outcome(path) == expected


def test_a_table_of_usual_size_does_not_start_numba(path):
    np.savetxt(path, np.random.default_rng(0).random((5000, 3)), delimiter=",")
    code = f"import sys, slowmodes as sm; print(sm.read({str(path)!r}).n_frames, 'numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["5000", "False"]


@settings(max_examples=200)
@given(st.binary(max_size=60) | st.lists(st.sampled_from(SCRAPS)).map(lambda parts: "".join(parts).encode()))
def test_no_bytes_crash_a_reader(path, raw):
    for suffix, start in (
        (".csv", b""),
        (".xvg", b""),
        (".gz", b""),
        (".npz", b"PK"),
        (".npy", b"\x93NUMPY\1\0"),
    ):
        path.with_suffix(suffix).write_bytes(start + raw)
        with suppress(sm.InputError):
            sm.read(path.with_suffix(suffix))


@pytest.mark.parametrize("spelling", ["{!r}", "{:.18e}", "{:+.14E}", "{:g}", "{:.25e}"])
def test_the_compiled_parser_rounds_as_python_does(spelling):
    rng = np.random.default_rng(0)
    cells = [
        spelling.format(x) for x in (rng.normal(size=20_000) * 10.0 ** rng.integers(-40, 40, 20_000)).tolist()
    ]
    text = "\n".join([*cells, ""]).encode()
    parsed = numbers._at_once(text, numbers.Task("", scan.Piece(text, 1, Layout(["x"], [None])), [0]))
    assert parsed.values[:, 0].tolist() == [float(cell) for cell in cells]


@pytest.fixture(scope="module")
def long_table():
    values = np.random.default_rng(0).normal(size=(3000, 3)).round(6)
    lines = [f" {0.2 * (i % 2000):f} {a:f} {b:f} {c:f}\n" for i, (a, b, c) in enumerate(values)]
    header = "#! FIELDS time a b c\n"
    return values, [header, *lines[:1000], header, *lines[1000:]]


@pytest.mark.parametrize("chunk", [500, 40_000, 2**21])
@pytest.mark.parametrize(("threads", "memory"), [(1, 10**9), (2, 10**9), (2, 1000)])
def test_chunks_threads_and_storage_change_nothing(path, long_table, monkeypatch, chunk, threads, memory):
    values, lines = long_table
    path.write_text("".join(lines))
    monkeypatch.setattr(scan, "CHUNK", chunk)
    with sm.options(threads=threads, memory=memory):
        data = sm.read(path, columns="c,a")
    assert data.lengths == [2000, 1000]
    np.testing.assert_array_equal(np.concatenate(list(data)), values[:, [2, 0]])
    assert pickle.loads(pickle.dumps(data.runs[1].cut(5, 9))).origin(0) == (str(path), 2005)
    assert isinstance(data.runs[1].cut(0, 1), ArrayRun) == (memory > 1000)


@pytest.mark.parametrize("chunk", [40_000, 2**21])
@pytest.mark.parametrize(
    "row", [" 1 2 3\n", " 1 2 3 4 5\n", " 1 two 3 4\n", " 1 2 3\n 1 2 3 4 5\n", " 1 2\0 3 4\n"]
)
def test_a_bad_row_is_named_even_where_its_columns_are_not_read(path, long_table, monkeypatch, chunk, row):
    path.write_text("".join([*long_table[1][:2500], row, *long_table[1][2500:]]))
    monkeypatch.setattr(scan, "CHUNK", chunk)
    with pytest.raises(sm.InputError, match="line 2501:"):
        sm.read(path, columns="a")


@pytest.mark.parametrize("memory", [10**9, 0])
def test_a_nan_is_reported_with_its_file_frame_and_column(path, long_table, memory):
    lines = list(long_table[1])
    lines[2502] = " 100.0 1 nan 3\n"
    path.write_text("".join(lines))
    with sm.options(memory=memory):
        data = sm.read(path, stride=2, discard=10)
    with pytest.raises(sm.InputError, match=r"table\.csv, frame 2500, column b"):
        list(Pass(data).map_tasks(list, None))
