"""Compute something for every frame, once, and hold it in memory or on disk."""

import uuid
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from slowmodes import settings
from slowmodes.arrays import Array
from slowmodes.data.blocks import Block
from slowmodes.data.passes import Pass
from slowmodes.data.runs import ArrayRun, DerivedRun, FileRun, JoinedRun, Run, WidenedRun
from slowmodes.data.storage import ScratchFolder, atomic_write
from slowmodes.data.trajectories import Trajectories, as_trajectories, is_one_run
from slowmodes.errors import InputError


def map_frames(
    data: Trajectories,
    function: Callable[[Array], Array],
    names: Sequence[str],
    *,
    width: int = 0,
    label: str | None = None,
) -> Trajectories:
    """Apply `function`, from (frames, columns) to (frames, len(names)). Runs, clock and origins are kept."""
    now = settings.current()
    blocks = Pass(data, width=max(width, len(names)))
    values: Run
    if now.client is None and 8 * len(names) * data.n_frames <= now.memory:
        parts = [part for task in blocks.map_tasks(partial(_apply, function), label) for part in task]
        values = ArrayRun(np.concatenate(parts).reshape(data.n_frames, len(names)), "computed")
    else:
        folder = ScratchFolder()
        files = blocks.map_tasks(partial(_apply_to_file, function, folder.path), label)
        values = JoinedRun(
            [FileRun(np.memmap(path, dtype, "r").reshape(-1, len(names)), folder) for path, dtype in files]
        )
    edges = pairwise([0, *accumulate(data.lengths)])
    runs = [DerivedRun(values.cut(a, b), run) for (a, b), run in zip(edges, data.runs, strict=True)]
    return data.replace(runs=runs, names=list(names), named=True, periodic={}, featurizer=None)


def like(given: Any, result: Trajectories, *, flat: bool = False) -> Any:
    """`result` as the kind of thing that was `given`: an array, a list of arrays or `Trajectories`.

    With `flat`, the single column becomes 1-D arrays, one for each run.
    """
    if (
        not flat
        and not is_one_run(given)
        and (isinstance(given, Trajectories) or isinstance(given[0], Trajectories))
    ):
        return result
    runs = [run[:, 0] if flat else run for run in result]
    return runs[0] if is_one_run(given) else runs


def beside(data: Trajectories, values: Any) -> Trajectories:
    """The data with further columns, which are given for each frame and arranged as the data is."""
    extra = as_trajectories(values, periodic=False)
    if extra.lengths != data.lengths:
        raise InputError(
            f"There must be a value for each frame: runs of {data.lengths[:5]}, not {extra.lengths[:5]}."
        )
    runs = [WidenedRun(run, more) for run, more in zip(data.runs, extra.runs, strict=True)]
    return data.replace(
        runs=runs, names=[*data.names, *(f"{name} of the observable" for name in extra.names)]
    )


def _apply(function: Callable[[Array], Array], blocks: Iterable[Block]) -> list[Array]:
    return [function(block.frames) for block in blocks]


def _apply_to_file(
    function: Callable[[Array], Array], folder: Path, blocks: Iterable[Block]
) -> tuple[Path, Any]:
    path = folder / uuid.uuid4().hex
    with atomic_write(path) as file:
        for block in blocks:
            values = np.ascontiguousarray(function(block.frames))
            file.write(values.data)
    return path, values.dtype
