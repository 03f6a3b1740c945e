"""Array types and the few array habits that every layer shares."""

import math
import threading
from collections.abc import Sequence
from dataclasses import fields
from typing import Any, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Seed = int | np.random.Generator | None

_buffers = threading.local()


def scratch(name: str, *shape: int) -> Array:
    """This thread's reusable float64 buffer. Fresh memory for each block costs more than the sums do."""
    size = math.prod(shape)
    buffer = getattr(_buffers, name, None)
    if buffer is None or buffer.size < size:
        buffer = np.empty(size)
        if buffer.nbytes < 64e6:
            setattr(_buffers, name, buffer)
    return buffer[:size].reshape(shape)


def as_double(values: Array) -> Array:
    """The values themselves if they are float64, and otherwise a copy in this thread's buffer."""
    if values.dtype == float:
        return values
    result = scratch("double", *values.shape)
    result[...] = values
    return result


def subtract_row(values: Array, row: Array, out: Array) -> Array:
    """values − row, into a contiguous `out`. NumPy is slow along short rows, so several go as one."""
    fold = max(1, 512 // len(row))
    bulk, wide = len(values) // fold * fold, (-1, fold * len(row))
    np.subtract(values[:bulk].reshape(wide), row[None].repeat(fold, 0).ravel(), out=out[:bulk].reshape(wide))
    np.subtract(values[bulk:], row, out=out[bulk:])
    return out


def inner(a: Array, b: Array) -> Array:
    """aᵀb, a sum over frames. The @ operator keeps the GIL when its result is small; `dot` does not."""
    return np.dot(a.T, b)


def symmetric(matrix: Array) -> Array:
    return (matrix + matrix.T) / 2


def signs(vectors: Array) -> Array:
    """For each column, the sign that makes its largest entry positive."""
    largest = vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])]
    return np.where(largest < 0, -1.0, 1.0)


def timescales(eigenvalues: Array, lag_time: float) -> Array:
    """t = −τ / ln λ. An eigenvalue of 0 or less has none (NaN), and one of 1 never relaxes (inf)."""
    with np.errstate(divide="ignore", invalid="ignore"):
        times = lag_time / np.abs(np.log(np.minimum(eigenvalues, 1.0)))
    return np.where(eigenvalues > 0, times, np.nan)


class Additive:
    """Base of a dataclass of statistics that add up field by field."""

    def _values(self) -> list[Any]:
        return [getattr(self, field.name) for field in fields(self)]  # type: ignore[arg-type]

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(self._values(), other._values(), strict=True)))

    def __sub__(self, other: Self) -> Self:
        return type(self)(*(a - b for a, b in zip(self._values(), other._values(), strict=True)))

    def __mul__(self, factor: float) -> Self:
        return type(self)(*(value * factor for value in self._values()))


A = TypeVar("A", bound=Additive)


class Stack(Generic[A]):
    """The statistics of many units. Called with how many times each counts, it gives their sum."""

    def __init__(self, parts: Sequence[A]) -> None:
        self.kind = type(parts[0])
        self.fields = [np.array(values) for values in zip(*(part._values() for part in parts), strict=True)]

    def __call__(self, times: Array) -> A:
        return self.kind(*(np.tensordot(times, field, 1)[()] for field in self.fields))


class Frozen:
    """Base of a frozen dataclass whose arrays cannot be written to either."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                own = np.array(value)
                own.flags.writeable = False
                object.__setattr__(self, name, own)
