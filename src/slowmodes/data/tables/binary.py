"""NumPy's .npy and .npz files, and arrays that are already in memory. Pickles are never loaded."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from tokenize import TokenError

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data import columns
from slowmodes.data.columns import Wanted
from slowmodes.data.recording import Recording
from slowmodes.data.runs import FileRun, Run
from slowmodes.data.tables.numbers import counts_evenly
from slowmodes.data.tables.stamps import apply_stamps
from slowmodes.data.tables.store import SideBySide, Store
from slowmodes.data.trajectories import default_names
from slowmodes.errors import InputError, Note

_RUN_KEY = re.compile(r"(arr|run|d?traj|trajectory|rep|replica)[_-]?\d+", re.I)


def read_npy(path: str, wanted: Wanted) -> Recording:
    with _readable(path):
        mapped = np.lib.format.open_memmap(path, mode="r")
    _check(mapped, path)
    return of_run(path, "NumPy array", FileRun(mapped), None, wanted)


def read_npz(path: str, key: str | None, wanted: Wanted, store: Store, even: bool) -> list[Recording]:
    """One recording for each array; but 1-D arrays with names of their own are the columns of one."""
    runs, flat = {}, True
    with _readable(path), zipfile.ZipFile(path) as archive:
        keys = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        if not keys or (key is not None and key not in keys):
            raise InputError(f"{path} has no array {key or 'at all'}. It has: {columns.listed(keys)}.")
        for name in keys if key is None else [key]:
            with archive.open(f"{name}.npy") as member:
                values = np.lib.format.read_array(member, allow_pickle=False)
            _check(values, f"{path}:{name}", "" if len(keys) == 1 else f" Name one array, as in {path}:NAME.")
            runs[name] = store.keep(values.reshape(len(values), -1), f"{path}:{name}")
            flat &= values.ndim == 1
    as_runs = len(runs) == 1 or all(map(_RUN_KEY.fullmatch, runs))
    if flat and not as_runs and len({run.length for run in runs.values()}) == 1:
        return [of_run(path, "NumPy archive", SideBySide(list(runs.values())), list(runs), wanted, even)]
    if len({run.width for run in runs.values()}) > 1 or (flat and not as_runs):
        shapes = columns.listed(f"{name} ({run.length} × {run.width})" for name, run in runs.items())
        raise InputError(
            f"{path} holds arrays that are not runs of the same columns: {shapes}. "
            f"Name one, as in {path}:{keys[0]}."
        )
    return [of_run(f"{path}:{name}", "NumPy archive", run, None, wanted) for name, run in runs.items()]


def of_run(
    path: str, kind: str, run: Run, names: list[str] | None, wanted: Wanted, even: bool = False
) -> Recording:
    """Names mean what they do in a text table. Without them every column is a feature."""
    every = names or default_names(run.width)
    roles = columns.roles_of(every)
    chosen = columns.choose(every, roles, wanted, path)
    used = [every[index] for index in chosen]
    recording = Recording(path, kind, [columns.picked(run, every, used)], used, named=names is not None)
    recording.left_out = {
        every[i]: roles[i] or columns.NOT_ASKED for i in sorted({*range(run.width)} - {*chosen})
    }
    if names is None and wanted is None and run.length >= 20 and counts_evenly(run.read(0, 20)[:, 0], 20):
        message = f"{path}: column x0 counts evenly, as a time does. Leave it out with --columns (columns=)."
        recording.notes.append(Note("time_as_feature", message))
    if names is None or not run.length:
        return recording
    for index, role in enumerate(roles):
        if role in (columns.BIAS, columns.FORCE) and np.ptp(_column(run, index)):
            recording.biased.append(every[index])
    if (clock := columns.clock_column(roles)) is not None:
        recording.time_unit = columns.time_unit_of(every[clock]) if roles[clock] == columns.TIME else None
        apply_stamps(recording, _column(run, clock), every[clock], roles[clock], even)
    return recording


def _column(run: Run, index: int) -> Array:
    starts = range(0, run.length, 2**16)
    return np.concatenate([run.read(a, min(a + 2**16, run.length))[:, index].astype(float) for a in starts])


def _check(values: Array, where: str, remedy: str = "") -> None:
    if values.dtype.kind not in "fiub":
        raise InputError(f"{where} must hold real numbers, but its type is {values.dtype}.{remedy}")
    if values.ndim > 2:
        raise InputError(
            f"{where} has shape {values.shape}, but a run is (frames, columns). If the first axis is runs, "
            "save them with numpy.savez(path, *array); if it is frames, save array.reshape(len(array), -1)."
        )
    if not values.ndim or not values.size:
        raise InputError(f"{where} has shape {values.shape}, so it holds no frames.{remedy}")


@contextmanager
def _readable(path: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ValueError, EOFError, SyntaxError, TokenError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path} is damaged, or holds Python objects, which are never loaded ({error}). "
            "Save runs of different lengths with numpy.savez(path, *runs)."
        ) from None
