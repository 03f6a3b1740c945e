"""A model file is a NumPy .npz archive: plain arrays, and one JSON tree that says what they are.

Nothing is pickled, and a file can only name the classes in `_KINDS`, so loading one runs no code.
"""

import json
import os
import zipfile
import zlib
from dataclasses import fields, is_dataclass, replace
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from slowmodes import __version__
from slowmodes.analysis.result import Analysis
from slowmodes.arrays import Array
from slowmodes.data.storage import atomic_write
from slowmodes.errors import InputError
from slowmodes.kinetics.states import States
from slowmodes.tica.base import Estimator

FORMAT = 1
# These names and their fields are the format. To change either, raise FORMAT and convert in `_decode`.
_KINDS = {
    "BayesianGMTM": "gmtm.bayesian",
    "BayesianMSM": "msm.bayesian",
    "Bootstrap": "validation.bootstrap",
    "Chart": "data.chart",
    "Clock": "data.units",
    "Convergence": "gmtm.fit",
    "Ensemble": "kinetics.ensemble",
    "GMTM": "gmtm.estimator",
    "GMTMModel": "gmtm.model",
    "Gaussians": "gmtm.gaussians",
    "Kernel": "tica.kernels",
    "KernelDensity": "msm.density",
    "KernelTICA": "tica.kernel",
    "KernelTICAModel": "tica.model",
    "MSM": "msm.estimator",
    "MSMModel": "msm.model",
    "Note": "errors",
    "Replicate": "gmtm.replicates",
    "StateMap": "analysis.state_map",
    "States": "kinetics.states",
    "TICA": "tica.linear",
    "TICAModel": "tica.model",
}
_RESULTS = ("model_", "notes_", "posterior_")
_DAMAGE = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    EOFError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
)


def save(thing: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator, a model, its states, a bootstrap, or the `state_map` of an analysis.

    The file appears whole or not at all, under exactly the name given.
    """
    arrays: dict[str, Any] = {}
    tree = _encode(thing.state_map if isinstance(thing, Analysis) else thing, arrays)
    if not isinstance(tree, dict) or "kind" not in tree:
        raise InputError(f"A {type(thing).__name__} is not a model. The call is save(model, path).")
    header = json.dumps({"format": FORMAT, "written_by": __version__, "content": tree})
    with atomic_write(Path(path)) as file:
        np.savez(file, allow_pickle=False, slowmodes=np.frombuffer(header.encode(), np.uint8), **arrays)


def load(path: str | os.PathLike[str]) -> Any:
    """What `save` wrote. For a folder of results, that is its `StateMap`."""
    path = Path(path, "models", "state_map.npz") if Path(path).is_dir() else Path(path)
    if not path.is_file():
        raise InputError(f"There is no model file {path}.")
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            header = json.loads(archive["slowmodes"].tobytes())
            if header["format"] <= FORMAT:
                return _decode(header["content"], dict(archive))
    except (*_DAMAGE, OSError) as error:
        raise InputError(f"{path} is damaged, or is not a slowmodes model file: {error}") from error
    raise InputError(
        f"{path} has format {header['format']}, from slowmodes {header.get('written_by')}. This is "
        f"{__version__}, which reads up to format {FORMAT}. Upgrade slowmodes."
    )


def _encode(value: Any, arrays: dict[str, Array]) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.random.Generator):
        return None  # a generator's state has moved on since the fit, so it could not repeat it
    if isinstance(value, np.ndarray):
        # Named by content, so that what many samples share is stored once.
        key = sha256(repr((value.dtype, value.shape)).encode() + value.tobytes()).hexdigest()[:24]
        arrays[key] = value
        return {"array": key}
    if sparse.issparse(value):
        rows = sparse.csr_array(value)
        return {"sparse": _encode((rows.data, rows.indices, rows.indptr), arrays), "shape": list(rows.shape)}
    if isinstance(value, list | tuple):
        parts = [_encode(part, arrays) for part in value]
        return parts if isinstance(value, list) else {"tuple": parts}
    if isinstance(value, dict):
        return {"mapping": {key: _encode(part, arrays) for key, part in value.items()}}
    return {
        "kind": type(value).__name__,
        "fields": {k: _encode(v, arrays) for k, v in _fields(value).items()},
    }


def _fields(value: Any) -> dict[str, Any]:
    if type(value).__name__ not in _KINDS:
        if callable(value):
            raise InputError("A model with a kernel function cannot be saved: model files hold no code.")
        raise InputError(f"A {type(value).__name__} cannot be saved. The call is save(model, path).")
    if isinstance(value, Estimator):
        value._fitted()
        return value.get_params() | {name: vars(value)[name] for name in _RESULTS if name in vars(value)}
    if isinstance(value, States):  # its memberships mean nothing on other cells
        value = replace(value, model=value.model.with_fixed_cells())
    assert is_dataclass(value)
    return {field.name: getattr(value, field.name) for field in fields(value)}


def _decode(tree: Any, arrays: dict[str, Array]) -> Any:
    if isinstance(tree, list):
        return [_decode(part, arrays) for part in tree]
    if not isinstance(tree, dict):
        return tree
    if "array" in tree:
        return arrays[tree["array"]]
    if "tuple" in tree:
        return tuple(_decode(tree["tuple"], arrays))
    if "sparse" in tree:
        matrix = sparse.csr_array(_decode(tree["sparse"], arrays), shape=tuple(tree["shape"]))
        matrix.check_format(full_check=True)
        return matrix
    if "mapping" in tree:
        return {key: _decode(part, arrays) for key, part in tree["mapping"].items()}
    kind = getattr(import_module(f"slowmodes.{_KINDS[tree['kind']]}"), tree["kind"])
    given = {name: _decode(part, arrays) for name, part in tree["fields"].items()}
    made = kind(**{name: value for name, value in given.items() if name not in _RESULTS})
    vars(made).update({name: given[name] for name in _RESULTS if name in given})
    return made
