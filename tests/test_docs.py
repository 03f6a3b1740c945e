"""Every `python` and `sh` block of the manual runs, in order, on files with the names that it uses."""

import re
import runpy
import shlex
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from molecules import write_system
from samples import two_wells

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.M | re.S)


@pytest.fixture(autouse=True)
def no_windows():
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=lambda p: p.stem
)
def test_examples(page, command, tmp_path, request):
    if page.stem == "pentapeptide":
        Path("pentapeptide").symlink_to(request.getfixturevalue("shared") / "pentapeptide")
    paths, top = write_system(tmp_path, 2, 2000)
    paths[0].rename("run2.xtc")
    top.rename("protein.pdb")
    header = "#! FIELDS time phi d\n#! SET min_phi -pi\n#! SET max_phi pi"
    np.savetxt("COLVAR", np.column_stack([np.arange(3000), two_wells(3000)]), header=header, comments="")
    namespace = {}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
            continue
        for line in code.splitlines():
            status, _, errors = command(*shlex.split(line)[1:])
            assert (status, errors) == (0, ""), line


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([\w./]+)", page.read_text("utf-8"))]
    assert len(links) > 15
    assert [link for page, link in links if not (page.parent / link).exists()] == []


def test_the_example_script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "examples" / "four_wells.py"))
    assert (tmp_path / "four_wells.png").stat().st_size > 10_000
