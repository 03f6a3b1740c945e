"""The one pass: apply a function to every block of the data, in parallel, and sum in a fixed order."""

import copy
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from itertools import accumulate, groupby, pairwise
from typing import Any, Self, TypeVar

from slowmodes import settings
from slowmodes.arrays import Array
from slowmodes.data import folds, workers
from slowmodes.data.blocks import Block, Plan, plan_blocks, read_pieces
from slowmodes.data.trajectories import Trajectories

T = TypeVar("T")

_BLOCK_VALUES = 2**18  # 2 MB of float64: within the last-level cache, and long enough to hide Python
_LEAST_ROWS = 4096  # fewer starve a rank-k update
_MOST_VALUES = 2**24
_TASKS = 16


class Pass:
    """The blocks of some data, planned once and run any number of times.

    Args:
        lags: the lags, in frames, whose pairs the statistic takes from each block.
        width: the numbers that the statistic holds for each frame, which sets the size of a block.
        groups: stretches to sum apart, such as folds. The default is one group of everything.
        beside: other values of the same frames, whose rows each block carries too.
        rows: frames in a block, for a statistic whose result depends on it.
    """

    def __init__(
        self,
        data: Trajectories,
        lags: Sequence[int] = (0,),
        *,
        width: int = 0,
        groups: Sequence[folds.Group] | None = None,
        beside: Sequence[Trajectories] = (),
        rows: int | None = None,
    ) -> None:
        for each in (data, *beside):
            decode(each)
        now, lengths = settings.current(), data.lengths
        width = max(width, sum(each.n_columns for each in (data, *beside)))
        rows = rows or now.block_frames or _block_rows(width, max(lags))
        groups = groups or [folds.whole(lengths, min(lags))]
        offsets = [0, *accumulate(lengths)]
        n_tasks = max(_TASKS, 0 if now.client is None else 4 * sum(now.client.nthreads().values()))
        self._owners: list[int] = []
        self._tasks: list[Any] = []
        for index, group in enumerate(groups):
            plans = list(plan_blocks(data, group, rows, max(lags), offsets, beside))
            # More tasks for much data, so that a bar moves and a lost worker loses little.
            count = min(len(plans), max(-(-n_tasks // len(groups)), len(plans) // 32))
            for a, b in pairwise(len(plans) * i // count for i in range(count + 1)):
                self._owners.append(index)
                self._tasks.append(_Mapped(Plan.load, plans[a:b]))
        self._n_frames = offsets[-1]

    def then(self, prepare: Callable[[Any], Any], width: int | None = None) -> Self:
        """A pass whose statistics get `prepare(block)`.

        Given the numbers that this holds for each frame, it is kept for later calls: on Dask's workers or,
        if it fits, in memory.
        """
        now, later = settings.current(), copy.copy(self)
        if width is not None and now.client is not None:
            later._tasks = now.client.map(partial(_held, prepare), self._tasks, pure=False)
        elif width is not None and 8 * width * self._n_frames <= now.memory:
            later._tasks = list(self.map_tasks(partial(_held, prepare)))
        else:
            later._tasks = [_Mapped(prepare, task) for task in self._tasks]
        return later

    def sums(self, statistic: Callable[[Any], T], label: str | None = None) -> list[T]:
        """The sum of `statistic(block)` within each group."""
        results = zip(self._owners, self.map_tasks(partial(_sum_of, statistic), label), strict=True)
        return [total(result for _, result in same) for _, same in groupby(results, operator.itemgetter(0))]

    def sum(self, statistic: Callable[[Any], T], label: str | None = None) -> T:
        return total(self.sums(statistic, label))

    def map_tasks(self, function: Callable[[Any], T], label: str | None = None) -> Iterator[T]:
        """Yield `function(blocks)` for each batch of consecutive blocks, in order."""
        return workers.run_all(function, self._tasks, label)


def lone_block(data: Trajectories, width: int = 0) -> Array | None:
    """All the frames, if they make just one block. Planning a pass would then cost more than running it."""
    now = settings.current()
    if now.client is not None or data.n_frames > (
        now.block_frames or _block_rows(max(width, data.n_columns), 0)
    ):
        return None
    decode(data)
    return read_pieces([(run, 0, run.length) for run in data.runs if run.length], data.names)


def sum_frames(statistic: Callable[..., T], data: Trajectories, *beside: Trajectories, width: int = 0) -> T:
    """The sum over blocks of `statistic(frames, the same rows of each of beside)`."""
    width = max(width, sum(each.n_columns for each in (data, *beside)))
    if (frames := lone_block(data, width)) is not None:
        return statistic(frames, *(lone_block(each, width) for each in beside))
    return Pass(data, width=width, beside=beside).sum(partial(_of_frames, statistic))


def decode(data: Trajectories) -> None:
    """Decode in parallel whatever files have not been decoded yet."""
    if data.featurizer is not None:
        workers.decode(job for run in data.runs for job in run.jobs())


def total(parts: Any) -> Any:
    return reduce(operator.add, parts)


class _Mapped:
    """One task's blocks, made as they are needed. Unlike `map`, it can be run again and sent."""

    def __init__(self, function: Callable[[Any], Any], items: Iterable[Any]) -> None:
        self.function, self.items = function, items

    def __iter__(self) -> Iterator[Any]:
        return map(self.function, self.items)


def _of_frames(statistic: Callable[..., T], block: Block) -> T:
    return statistic(block.frames, *block.beside)


def _held(prepare: Callable[[Any], Any], blocks: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(map(prepare, blocks))


def _sum_of(statistic: Callable[[Any], T], blocks: Any) -> T:
    return total(map(statistic, blocks))


def _block_rows(width: int, reach: int) -> int:
    """Cache-sized, but long enough that the overlap is a small part."""
    return max(_BLOCK_VALUES // width, min(max(_LEAST_ROWS, 16 * reach), _MOST_VALUES // width), reach, 1)
