import json
import shutil

import pytest

import slowmodes as sm
from slowmodes.output import destination


def write(folder, **files):
    with destination.replacing(folder) as new:
        for name, text in files.items():
            (new / "sub").mkdir(exist_ok=True)
            (new / "sub" / name).write_text(text)


def contents(folder):
    return {
        path.name: path.read_text() for path in folder.rglob("*") if path.is_file() and path.name[0] != "."
    }


def test_new_results_replace_the_old_and_spare_the_rest(tmp_path):
    write(tmp_path, a="1", b="1")
    (tmp_path / "sub" / "mine").write_text("kept")
    write(tmp_path, a="2", c="2")
    assert contents(tmp_path) == {"a": "2", "c": "2", "mine": "kept"}


@pytest.mark.parametrize("earlier", [{}, {"a": "1"}])
def test_a_foreign_or_edited_file_is_never_overwritten(tmp_path, earlier):
    write(tmp_path, b="1", **earlier)
    (tmp_path / "sub" / "a").write_text("mine")
    for attempt in (
        lambda: destination.check(tmp_path, ["sub/[a-z]"]),
        lambda: write(tmp_path, a="2", b="2"),
    ):
        with pytest.raises(sm.InputError, match="a is in the way"):
            attempt()
    assert contents(tmp_path) == {"a": "mine", "b": "1"}


@pytest.mark.parametrize("moves", range(6))
def test_an_interruption_at_any_move_leaves_the_old_results(tmp_path, monkeypatch, moves):
    write(tmp_path, a="1", b="1")
    real, left = shutil.move, iter(range(moves, -99, -1))

    def move(source, target):
        real(source, target)
        if next(left) == 0:
            raise KeyboardInterrupt

    monkeypatch.setattr(shutil, "move", move)
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, a="2", c="2")
    assert contents(tmp_path) == {"a": "1", "b": "1"}
    write(tmp_path, a="3")
    assert contents(tmp_path) == {"a": "3"}


def test_a_failure_leaves_no_folder(tmp_path):
    with pytest.raises(ZeroDivisionError), destination.replacing(tmp_path / "deep" / "results") as new:
        (new / "a").write_text(str(1 / 0))
    assert not list(tmp_path.iterdir())


def test_a_manifest_cannot_reach_outside_its_folder(tmp_path):
    write(tmp_path / "out", a="1")
    (tmp_path / "outside").write_text("1")
    manifest = tmp_path / "out" / destination.MANIFEST
    manifest.write_text(json.dumps({"../outside": json.loads(manifest.read_text())["sub/a"]}))
    write(tmp_path / "out", b="2")
    assert (tmp_path / "outside").exists()
