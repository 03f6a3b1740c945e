"""The layers of docs/architecture.md."""

import ast
from pathlib import Path

import slowmodes

LAYERS = [
    {"data"},
    {"systems"},
    {"tica"},
    {"kinetics"},
    {"gmtm", "msm"},
    {"validation"},
    {"analysis"},
    {"output"},
    {"cli"},
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names}


def test_a_package_imports_only_from_those_below_it():
    root, edges = Path(slowmodes.__file__).parent, set()
    for path in root.glob("*/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("slowmodes."):
                edges.add((path.relative_to(root).parts[0], node.module.split(".")[1]))
    assert len(edges) > 20
    assert not {(a, b) for a, b in edges if a != b and HEIGHT.get(b, -1) >= HEIGHT[a]}


def test_every_public_name_exists():
    assert all(getattr(slowmodes, name) is not None for name in slowmodes.__all__)
