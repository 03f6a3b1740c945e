"""Open MD files as runs of features. MDTraj is imported only once there is such a file to read."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from slowmodes.data.recording import Recording
from slowmodes.errors import InputError

if TYPE_CHECKING:
    from slowmodes.data.features import Featurizer

KINDS = {
    ".xtc": "XTC",
    ".trr": "TRR",
    ".dcd": "DCD",
    ".nc": "NetCDF",
    ".ncdf": "NetCDF",
    ".netcdf": "NetCDF",
    ".h5": "HDF5",
    ".hdf5": "HDF5",
}


def is_md_file(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in KINDS


def read_md(
    paths: Sequence[str | os.PathLike[str]], top: Any = None, features: Any = None
) -> tuple[list[Recording], "Featurizer"]:
    """One `Recording` for each file, and what makes their columns. Frames are decoded when first needed.

    Args:
        top: a topology file, or an MDTraj topology or trajectory. HDF5 files bring their own.
        features: feature sets, their strings or functions, alone or in a list. None is "backbone".
    """
    from slowmodes.data.feature_cache import FeatureCache
    from slowmodes.data.features import Featurizer, parse
    from slowmodes.data.md_run import MDRun
    from slowmodes.data.md_survey import survey
    from slowmodes.data.topology import load_system

    if not paths:
        raise InputError("No trajectory file was given.")
    sets = parse("backbone" if features is None else features)
    cache = FeatureCache.shared()
    surveys = [survey(path, cache) for path in paths]
    system = load_system(top, surveys, cache)
    featurizer = Featurizer(sets, system)
    if featurizer.spec is None:  # nothing tells whether a function is still the same one
        cache = FeatureCache.private()
    recordings = [
        found.recording(MDRun(found, featurizer.calculator, featurizer.key, cache), featurizer.names)
        for found in surveys
    ]
    recordings[0].notes += system.notes()
    return recordings, featurizer
