import csv
import json
import subprocess
import sys
from pathlib import Path

import mdtraj as md
import numpy as np
import pytest
from molecules import DT, TIMESCALE, peptide, write_system
from samples import two_wells

import slowmodes as sm
from slowmodes.data.md_run import Chunk

KEYS = (
    "time_unit lag n_frames n_trajectories model timescales intervals round_trips models states mfpt "
    "mfpt_intervals warnings"
)


def test_from_md_files_to_results_and_on_to_new_runs(command, tmp_path, monkeypatch):
    paths, top = write_system(tmp_path, 3, 3000, n_waters=5)
    arguments = ["analyze", *paths[:2], "--top", top, "--out", "results", "--lag", "20ps", "--restarts", 2]
    status, shown, errors = command(*arguments)
    assert (status, errors, shown.split(";")[0]) == (0, "", "2 states")
    summary = json.loads(Path("results/summary.json").read_text())
    assert set(KEYS.split()) <= set(summary)
    assert [summary[key] for key in KEYS.split()[:4]] == ["ps", 20, 6000, 2]
    assert summary["timescales"][0] == pytest.approx(TIMESCALE * DT, rel=0.35)
    assert sm.load(f"results/models/{summary['model']}.npz").timescales_[0] == summary["timescales"][0]

    # The flipping torsion tells the states apart, in each frame and in the structures.
    flipped = np.concatenate([np.cos(md.compute_psi(md.load(path, top=top))[1][:, 3]) > 0 for path in paths])
    states = np.load("results/frames/states.npy")
    of_state = {state: bool(flipped[:6000][states == state][0]) for state in (0, 1)}
    np.testing.assert_array_equal(np.where(states, of_state[1], of_state[0]), flipped[:6000])
    for state, expected in of_state.items():
        assert set(np.cos(md.compute_psi(md.load(f"results/structures/state{state}.pdb"))[1][:, 3]) > 0) == {
            expected
        }
    with Path("results/tables/structures.csv").open() as file:
        listed = [row for row in csv.DictReader(file) if row["what"] == "state1"]
    assert {states[3000 * paths.index(Path(row["file"])) + int(row["frame in file"])] for row in listed} == {
        1
    }
    assert md.load("results/structures/restart1.pdb").n_atoms == md.load(top).n_atoms
    assert Path("results/figures/residues.svg").exists()

    assert command("apply", "results", paths[2], "--top", top, "--out", "new")[0] == 0
    np.testing.assert_array_equal(
        np.where(np.load("new/frames/states.npy"), of_state[1], of_state[0]), flipped[6000:]
    )
    assert "holds an analysis" in command("apply", "results", paths[2], "--top", top, "--out", "results")[2]

    monkeypatch.setattr(Chunk, "decode", None)  # a second run decodes nothing
    assert command(*arguments[:-2], "--model", "msm")[0] == 0
    assert {path.stem for path in Path("results/models").iterdir()} == {"tica", "msm", "state_map"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nan.npy", "nan.npy, frame 70, column x1"),
        ("good.npy --lag 500frames", "leaves no pair"),
        ("good.npy --lag 5", "needs a number and a unit"),
        ("good.npy --lag 1ns", "no known frame interval"),
        ("good.npy --states 0", "states must be a whole number"),
        ("missing.xtc --top system.pdb", "missing.xtc"),
        ("run0.xtc --top other.pdb", "atoms"),
        ("run0.xtc", "topology"),
    ],
)
def test_bad_input_is_one_message_and_leaves_nothing(command, tmp_path, arguments, message):
    frames = two_wells(100)
    np.save("good.npy", frames)
    frames[70, 1] = np.nan
    np.save("nan.npy", frames)
    write_system(tmp_path, 1, 20)
    peptide(7, 1).save("other.pdb")
    before = set(tmp_path.iterdir())
    status, shown, errors = command("analyze", *arguments.split(), "--out", "results")
    assert (status, shown, errors.count("\n"), set(tmp_path.iterdir())) == (2, "", 1, before)
    assert message in errors


def test_a_file_in_the_way_is_found_before_any_reading(command):
    Path("summary.json").write_text("mine")
    status, _, errors = command("analyze", "missing.npy", "--out", ".")
    assert (status, "summary.json is in the way" in errors, Path("summary.json").read_text()) == (
        2,
        True,
        "mine",
    )


def test_noise_gets_a_report_too(command):
    np.save("noise.npy", np.random.default_rng(0).normal(size=2000))
    assert command("analyze", "noise.npy", "--out", "results")[1].startswith("No slow process")
    assert "No slow process" in Path("results/report.html").read_text()


def test_features_ranks_the_sets_given(command, tmp_path):
    paths, top = write_system(tmp_path, 2, 1000)
    status, shown, _ = command(
        "features", *paths, "--top", top, "--features", "sidechains", "--features", "backbone"
    )
    assert (status, [line.split()[0] for line in shown.splitlines()[2:]]) == (0, ["backbone", "sidechains"])


def test_the_demo_is_near_the_exact_answer(command):
    status, shown, _ = command("demo", "--out", "demo")
    assert (status, shown.splitlines()[-5].split()[-2:]) == (0, ["834", "ps"])
    found = json.loads(Path("demo/summary.json").read_text())["timescales"][:3]
    np.testing.assert_allclose(found, [0.834, 0.1268, 0.0651], rtol=0.06)


def test_help_imports_no_numerical_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "slowmodes", "--help"], capture_output=True, text=True
    )
    assert ("analyze" in done.stdout, "numpy" in done.stderr) == (True, False)


def test_apply_takes_the_columns_that_were_analysed(command):
    frames = two_wells(2000)
    np.save("run.npy", frames[:, ::-1])
    assert command("analyze", "run.npy", "--columns", "x1", "--model", "msm", "--out", "results")[0] == 0
    assert command("apply", "results", "run.npy", "--out", "new")[0] == 0
    np.testing.assert_array_equal(np.load("new/frames/states.npy"), np.load("results/frames/states.npy"))
