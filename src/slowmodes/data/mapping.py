"""Compute something for every frame, once, and hold it in memory or on disk."""

import uuid
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from slowmodes import settings
from slowmodes.arrays import Array
from slowmodes.data.blocks import Block
from slowmodes.data.passes import Pass, lone_block
from slowmodes.data.runs import ArrayRun, DerivedRun, FileRun, JoinedRun, Run
from slowmodes.data.storage import ScratchFolder, atomic_write
from slowmodes.data.trajectories import Trajectories, as_series, is_one_run
from slowmodes.errors import InputError

Function = Callable[[Array], Array]


def map_frames(
    data: Trajectories, function: Function, names: Sequence[str], *, width: int = 0, label: str | None = None
) -> Trajectories:
    """Apply `function`, from (frames, columns) to (frames, len(names)). Runs, clock and origins are kept."""
    now, width = settings.current(), max(width, len(names))
    values: Run
    if now.client is None and 8 * len(names) * data.n_frames <= now.memory:
        values = ArrayRun(gathered(data, function, width, label), "computed")
    else:
        folder = ScratchFolder()
        files = Pass(data, width=width).map_tasks(partial(_apply_to_file, function, folder.path), label)
        values = JoinedRun(
            [FileRun(np.memmap(path, dtype, "r").reshape(-1, len(names)), folder) for path, dtype in files]
        )
    runs = [DerivedRun(values.cut(a, b), run) for (a, b), run in zip(_spans(data), data.runs, strict=True)]
    return data.replace(runs=runs, names=list(names), named=True, periodic={}, featurizer=None, notes=[])


def map_like(
    given: Any,
    data: Trajectories,
    function: Function,
    names: Sequence[str],
    *,
    width: int = 0,
    label: str | None = None,
) -> Any:
    """`map_frames`, as the kind of thing that was `given`: an array, a list of arrays or `Trajectories`."""
    if isinstance(given, Trajectories) or (not is_one_run(given) and isinstance(given[0], Trajectories)):
        return map_frames(data, function, names, width=width, label=label)
    return by_run(given, data, gathered(data, function, max(width, len(names)), label))


def gathered(data: Trajectories, function: Function, width: int = 0, label: str | None = None) -> Array:
    """`function` of every frame, in memory, with the runs end to end."""
    if (frames := lone_block(data, width)) is not None:
        return function(frames)
    parts = chain.from_iterable(Pass(data, width=width).map_tasks(partial(_apply, function), label))
    first, done = next(parts), 0
    values = np.empty((data.n_frames, *first.shape[1:]), first.dtype)
    for part in chain([first], parts):
        values[done : (done := done + len(part))] = part
    return values


def by_run(given: Any, data: Trajectories, values: Array) -> Any:
    """Values of all frames as one array for each run, or as they are if one array was `given`."""
    return values if is_one_run(given) else [values[a:b] for a, b in _spans(data)]


def per_frame(data: Trajectories, values: Any) -> Trajectories:
    """Values that are given for each frame and arranged as the data is."""
    extra = as_series(values)
    if extra.lengths != data.lengths:
        raise InputError(
            f"There must be a value for each frame: runs of {data.lengths[:5]}, not {extra.lengths[:5]}."
        )
    return extra.replace(names=[f"{name} of the observable" for name in extra.names])


def _spans(data: Trajectories) -> Iterable[tuple[int, int]]:
    return pairwise(accumulate(data.lengths, initial=0))


def _apply(function: Function, blocks: Iterable[Block]) -> list[Array]:
    return [function(block.frames) for block in blocks]


def _apply_to_file(function: Function, folder: Path, blocks: Iterable[Block]) -> tuple[Path, Any]:
    path = folder / uuid.uuid4().hex
    with atomic_write(path) as file:
        for block in blocks:
            values = np.ascontiguousarray(function(block.frames))
            file.write(values.data)
    return path, values.dtype
