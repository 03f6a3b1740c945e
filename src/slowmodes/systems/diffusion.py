"""Overdamped diffusion in one or two dimensions: its simulation, and its spectrum from the generator."""

from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from numba import njit
from scipy import sparse
from scipy.interpolate import RegularGridInterpolator
from scipy.sparse.linalg import eigsh

from slowmodes.arrays import Array, Seed, signs
from slowmodes.data.trajectories import Trajectories
from slowmodes.data.workers import run_here
from slowmodes.errors import whole_number


@dataclass(frozen=True)
class Spectrum:
    """The slowest processes on a grid: `populations` has its shape, and `values` a last axis of processes."""

    timescales: Array
    axes: tuple[Array, ...]
    populations: Array
    values: Array

    def eigenfunctions(self, x: Any) -> Array:
        """The transfer operator's eigenfunctions at some points, (points, processes), at unit variance."""
        points = np.reshape(x, (-1, len(self.axes)))
        return RegularGridInterpolator(self.axes, self.values, bounds_error=False, fill_value=None)(points)


@dataclass(frozen=True)
class System:
    """dx = −∇V dt + √2 dW, with time in ns.

    polynomial: the coefficients of a polynomial in x, lowest power first.
    bumps: further terms of V. (A, x₀, y₀, a, b, c) is A exp(a (x−x₀)² + b (x−x₀)(y−y₀) + c (y−y₀)²).
    bounds: the range of each coordinate that the grid covers.
    step: the longest step of the integrator.
    interval: the usual time between frames.
    """

    name: str
    polynomial: tuple[float, ...]
    bumps: tuple[tuple[float, ...], ...]
    bounds: tuple[tuple[float, float], ...]
    step: float
    interval: float

    def potential(self, x: Any) -> Array:
        points = np.reshape(x, (-1, len(self.bounds)))
        energy = np.polynomial.polynomial.polyval(points[:, 0], self.polynomial)
        for height, x0, y0, a, b, c in self.bumps:
            dx, dy = points[:, 0] - x0, points[:, -1] - y0
            energy += height * np.exp(a * dx * dx + b * dx * dy + c * dy * dy)
        return energy

    def exact(self, n_processes: int = 3) -> Spectrum:
        """The exact timescales and eigenfunctions, to about four digits."""
        return _spectrum(self, n_processes)

    def simulate(
        self, n_frames: int, n_runs: int = 1, *, dt: float | None = None, start: Any = None, seed: Seed = 0
    ) -> Trajectories:
        """Runs with frames `dt` ns apart, from equilibrium or from `start`: a point, or one a run."""
        shape = (whole_number("n_runs", n_runs), whole_number("n_frames", n_frames), len(self.bounds))
        dt, rng = dt or self.interval, np.random.default_rng(seed)
        runs = np.empty(shape)
        if start is None:
            _, points, populations = _grid(self)
            start = rng.choice(points, n_runs, p=populations)
        runs[:, 0] = np.reshape(start, (-1, shape[2]))
        batches = np.array_split(runs, min(n_runs, 8))
        run_here(partial(self._fill, dt), list(zip(batches, rng.spawn(len(batches)), strict=True)))
        return Trajectories(list(runs), names=["x", "y"][: shape[2]], dt=dt, time_unit="ns", periodic=False)

    def _fill(self, dt: float, task: tuple[Array, np.random.Generator]) -> None:
        substeps = int(np.ceil(dt / self.step - 1e-9))
        slope = np.polynomial.polynomial.polyder(np.array(self.polynomial, dtype=float))[::-1].copy()
        _integrate(*task, slope, np.array(self.bumps, dtype=float).reshape(-1, 6), dt / substeps, substeps)


@njit(cache=True, nogil=True, fastmath=True)
def _integrate(
    runs: Array, rng: np.random.Generator, slope: Array, bumps: Array, h: float, substeps: int
) -> None:
    """Leimkuhler & Matthews' scheme: averaging successive kicks gains an order at the cost of Euler's."""
    plane, kick = runs.shape[2] == 2, np.sqrt(h / 2)
    for run in runs:
        x, y = run[0, 0], run[0, -1]
        last_x, last_y = rng.standard_normal(), rng.standard_normal()
        for frame in range(1, len(run)):
            for _ in range(substeps):
                gx = gy = 0.0
                for coefficient in slope:
                    gx = gx * x + coefficient
                for k in range(len(bumps)):
                    dx, dy, a, b, c = x - bumps[k, 1], y - bumps[k, 2], bumps[k, 3], bumps[k, 4], bumps[k, 5]
                    value = bumps[k, 0] * np.exp(a * dx * dx + b * dx * dy + c * dy * dy)
                    gx += value * (2 * a * dx + b * dy)
                    gy += value * (b * dx + 2 * c * dy)
                noise = rng.standard_normal()
                x, last_x = x - h * gx + kick * (last_x + noise), noise
                if plane:
                    noise = rng.standard_normal()
                    y, last_y = y - h * gy + kick * (last_y + noise), noise
            run[frame, -1] = y
            run[frame, 0] = x


@cache
def _grid(system: System) -> tuple[tuple[Array, ...], Array, Array]:
    size = 3000 if len(system.bounds) == 1 else 300
    axes = tuple(np.linspace(low, high, size) for low, high in system.bounds)
    points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))
    energy = system.potential(points)
    weights = np.exp(-np.minimum(energy - energy.min(), 60))
    return axes, points, weights / weights.sum()


@cache
def _spectrum(system: System, n: int) -> Spectrum:
    """Neighbours exchange at the rate √(π_j / π_i) / h², which is reversible and tends to the generator."""
    axes, _, populations = _grid(system)
    root = np.sqrt(populations)
    paths = [
        sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(len(a),) * 2) / (a[1] - a[0]) ** 2
        for a in axes
    ]
    neighbours = paths[0] if len(axes) == 1 else sparse.kronsum(paths[1], paths[0])
    # The walls are flat beyond 60 kT, and must not count as states.
    inside = populations > 1e-20 * populations.max()
    neighbours = sparse.csr_array(neighbours)[inside][:, inside]
    minus_generator = sparse.diags_array(neighbours @ root[inside] / root[inside]) - neighbours  # symmetrised
    rates, vectors = eigsh(minus_generator.tocsc(), n + 1, sigma=-0.1, v0=np.linspace(1, 2, inside.sum()))
    order = np.argsort(rates)[1:]
    values = np.zeros((len(root), n))
    values[inside] = (vectors * signs(vectors))[:, order] / root[inside, None]
    shape = tuple(map(len, axes))
    return Spectrum(1 / rates[order], axes, populations.reshape(shape), values.reshape(*shape, n))
