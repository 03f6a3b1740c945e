"""Timing, and data that the benchmarks share."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

# A line of text, or (case, our seconds, the peer's seconds, the ratio aimed for).
Rows = Iterator[str | tuple[str, float, float, float]]
PENTAPEPTIDE = Path(__file__).parents[2] / "shared" / "data" / "pentapeptide"
NO_DATA = f"skipped: the pentapeptide is not in ../shared/data/{PENTAPEPTIDE.name}"
COMMAND = [sys.executable, "-m", "slowmodes"]


def timed(work: Callable[[], object]) -> tuple[object, float]:
    began = time.perf_counter()
    return work(), time.perf_counter() - began


def race(*works: Callable[[], object], repeats: int = 3) -> list[float]:
    """The best time of each, taken in turn, so that a busy spell hits all alike."""

    def rested(work: Callable[[], object]) -> float:
        time.sleep(0.15)  # idle BLAS and OpenMP threads spin for a while after the work before
        return timed(work)[1]

    return np.min([[rested(work) for work in works] for _ in range(repeats)], axis=0).tolist()


def process(*arguments: object) -> None:
    subprocess.run(list(map(str, arguments)), check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)


def correlated(n_frames: int, n_columns: int, dtype: type = float, seed: int = 0) -> np.ndarray:
    """A few slow autoregressive sources, bent a little and mixed into noisy columns."""
    rng = np.random.default_rng(seed)
    memories = [0.995, 0.98, 0.95, 0.9][:n_columns]
    sources = np.column_stack(
        [lfilter([np.sqrt(1 - a * a)], [1, -a], rng.standard_normal(n_frames)) for a in memories]
    )
    frames = 0.3 * rng.standard_normal((n_frames, n_columns), dtype=np.float32)
    frames += np.tanh(sources @ rng.standard_normal((len(memories), n_columns))).astype(np.float32)
    return frames.astype(dtype)


def pentapeptide() -> tuple[list[Path], Path]:
    return sorted(PENTAPEPTIDE.glob("*.xtc")), next(PENTAPEPTIDE.glob("*.pdb"))
