"""What is needed to repeat an analysis: its settings, its inputs and the versions of the libraries."""

import platform
from collections import Counter
from importlib.metadata import version
from typing import Any

import numpy as np

from slowmodes import __version__
from slowmodes.analysis.result import Analysis

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "mdtraj", "matplotlib")


def provenance(result: Analysis, command: str | None) -> dict[str, Any]:
    data, frames = result.data, Counter[str]()
    for run, length in enumerate(data.lengths):
        first, last = (data.origin(run, frame).file for frame in (0, max(length - 1, 0)))
        frames[first if first == last else f"{first} to {last}"] += length
    featurizer = data.featurizer
    return {
        "command": command,
        "settings": {k: v.item() if isinstance(v, np.generic) else v for k, v in result.settings.items()},
        "inputs": {
            "files": [{"file": file, "frames": n} for file, n in frames.items()],
            "topology": str(featurizer.top_path) if featurizer and featurizer.top_path else None,
            "features": featurizer and featurizer.spec,
            "columns": data.names,
            "periodic": data.periodic,
            "dt": data.dt,
        },
        "versions": {"slowmodes": __version__, "python": platform.python_version()}
        | {name: version(name) for name in _LIBRARIES},
    }
