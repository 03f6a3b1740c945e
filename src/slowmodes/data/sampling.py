"""A bounded sample of frames that still covers rare states, the range of a column,
and the nearest of some centres."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from slowmodes.arrays import Array, scratch
from slowmodes.data.blocks import Block
from slowmodes.data.passes import Pass, sum_frames
from slowmodes.data.trajectories import Trajectories

_PROBES = 16
_STRAYS = 4


def sample_frames(data: Trajectories, size: int, chart: Callable[[Array], Array]) -> Array:
    """Up to `size` frames as they are stored, evenly spread, and some strays if that is not all.

    An even sample misses a visit shorter than its spacing. So each block adds the few frames that lie
    farthest from a handful of its others, which is where such a visit shows.
    """
    n = data.n_frames
    # Jittered, so that the spacing cannot fall in step with the length of the runs.
    jitter = np.random.default_rng(0).random(size)
    wanted = np.arange(n) if n <= size else np.unique(((np.arange(size) + jitter) * (n / size)).astype(int))
    rows = max(256, min(2**14, 2**20 // data.n_columns))  # fixed, since the strays depend on it
    parts = Pass(data, rows=rows).sum(partial(_pick, wanted, n > size, chart))
    even, strays, gaps = (np.concatenate(part) for part in zip(*parts, strict=True))
    return np.concatenate([even, strays[np.argsort(-gaps, kind="stable")[: size // 10]]])


def column_ranges(data: Trajectories, columns: Sequence[int]) -> Array:
    """The least and the greatest value of some columns, (columns, 2)."""
    ends = np.array(sum_frames(partial(_extremes, columns), data), dtype=float)
    return np.column_stack([ends[..., 0].min(axis=0), ends[..., 1].max(axis=0)])


def nearest(points: Array, centers: Array) -> Array:
    """The number of the centre nearest to each point."""
    middle = centers.mean(axis=0)  # keeps the digits of data far from the origin
    centers = centers - middle
    # −|x − c|² / 2 = x·c − |c|² / 2 + a constant, as one matrix product.
    coefficients = np.vstack([centers.T, -0.5 * (centers**2).sum(axis=1)])
    labels = np.empty(len(points), dtype=np.intp)
    step = max(64, 2**16 // len(centers))
    for start in range(0, len(points), step):
        part = points[start : start + step]
        padded = np.ones((len(part), part.shape[1] + 1))
        np.subtract(part, middle, out=padded[:, :-1])
        closeness = np.matmul(padded, coefficients, out=scratch("closeness", len(part), len(centers)))
        closeness.argmax(axis=1, out=labels[start : start + step])
    return labels


def uniforms(numbers: Array, key: int) -> Array:
    """A random number in [0, 1) for each frame number, the same in whichever block the frame falls."""
    x = numbers.astype(np.uint64)
    x += np.uint64(key)
    x *= np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):  # SplitMix64's mixer
        x ^= x >> np.uint64(shift)
        x *= np.uint64(factor)
    x >>= np.uint64(11)
    return x.view(np.int64) * 2.0**-53


def _extremes(columns: Sequence[int], frames: Array) -> list[list[tuple[float, float]]]:
    return [[(frames[:, column].min(), frames[:, column].max()) for column in columns]]


def _pick(
    wanted: Array, strays: bool, chart: Callable[[Array], Array], block: Block
) -> list[tuple[Array, ...]]:
    first, n = block.starts[0], len(block.frames)
    rows = wanted[slice(*np.searchsorted(wanted, [first, first + n]))] - first
    even = block.frames[rows].astype(float)
    if not strays:
        return [(even, even[:0], np.empty(0))]
    points = np.asarray(chart(block.frames), dtype=float)
    centred = points - points[0]
    probes = centred[:: -(-n // _PROBES)]
    squares = (probes**2).sum(axis=1)[:, None] - 2 * probes @ centred.T
    gaps = squares.min(axis=0) + np.einsum("ij,ij->i", centred, centred)
    far = np.argpartition(gaps, -min(_STRAYS, n))[-_STRAYS:]
    return [(even, block.frames[far], gaps[far])]
