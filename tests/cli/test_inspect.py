import math
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from slowmodes.cli.app import app
from slowmodes.cli.inputs import open_data, parse_periodic
from slowmodes.errors import InputError

HEADER = "#! FIELDS time phi [bold]d m.bias\n#! SET min_phi -pi\n#! SET max_phi pi\n"
ROWS = "".join(f"{i} 0.{i} 1.{i} {i}\n" for i in range(6))


@pytest.fixture(autouse=True)
def colvar(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")
    (tmp_path / "COLVAR").write_text(2 * (HEADER + ROWS))


def inspect(*arguments):
    result = CliRunner().invoke(app, ["inspect", "COLVAR", *arguments], catch_exceptions=False)
    assert result.exit_code == 0
    return " ".join(result.stdout.split())


def test_it_shows_what_was_understood():
    shown = inspect()
    for part in (
        "COLVAR: PLUMED, 12 frame(s) in 2 run(s)",
        "run 1: 6 frame(s), COLVAR frame 6 to 11",
        "Interval unknown; times are in frames",
        "Columns 2: phi, [bold]d",
        "Periodic -3.14159 to 3.14159: phi",
        "Left out time: time bias: m.bias",
        "[restart]",
        "[biased]",
    ):
        assert part in shown


def test_options_apply():
    shown = inspect("--columns=ph*", "--dt=5ps", "--stride=2", "--discard=10ps", "--periodic=none", "--join")
    assert "Frames 4 (40 ps) Interval 10 ps Columns 1: phi Periodic none" in shown


def test_periodic_specs():
    assert parse_periodic(["phi:*=degrees,x=0:10", "y=-pi:pi"]) == {
        "phi:*": "degrees",
        "x": (0, 10),
        "y": (-math.pi, math.pi),
    }
    for spec in ("phi", "phi=turns", "=0:1", "x=0:1:2", "none,x=degrees"):
        with pytest.raises(InputError, match="NAME=degrees"):
            parse_periodic([spec])


@pytest.mark.parametrize("option", ["dt", "discard"])
def test_times_need_a_unit(option):
    with pytest.raises(InputError, match="needs a number and a unit"):
        open_data(["COLVAR"], **{option: "2"})


def test_bad_input_is_one_message_and_status_2():
    result = subprocess.run(
        [sys.executable, "-m", "slowmodes", "inspect", "no"], capture_output=True, text=True
    )
    assert (result.returncode, result.stderr) == (2, "Error: There is no file no.\n")


def test_the_options_import_no_numerical_library():
    code = "import sys, slowmodes.cli.inspect; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
