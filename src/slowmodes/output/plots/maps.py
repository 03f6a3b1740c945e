"""Where things are: the free energy, the states and the slow coordinates, over the data and over time."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, ListedColormap

from slowmodes.analysis.landscape import Landscape, landscape
from slowmodes.analysis.result import Analysis
from slowmodes.arrays import Array
from slowmodes.errors import InputError
from slowmodes.kinetics.model import KineticModel
from slowmodes.output.plots.style import INK, axis, legend, literal, shown_in, state_color
from slowmodes.tica.base import model_of

_POINTS = 6000


def free_energy(source: Any, X: Any = None, *, ax: Axes | None = None) -> Axes:
    """Of an analysis; or of a fitted GMTM or MSM, over the first two columns of its data X."""
    ax, surface = axis(ax), _surface(source, X)
    _draw(ax, surface, surface.free_energy, "free energy (kT)", cmap="viridis")
    return ax


def slow_coordinate(source: Any, X: Any = None, *, process: int = 0, ax: Axes | None = None) -> Axes:
    """One of the four slowest eigenfunctions, counted from 0. Arguments are as in `free_energy`."""
    ax, surface = axis(ax), _surface(source, X)
    label = f"slow coordinate {process + 1} (unit variance)"
    _draw(ax, surface, surface.coordinates[..., process], label, cmap="coolwarm", norm=CenteredNorm())
    return ax


def state_map(result: Analysis, *, ax: Axes | None = None) -> Axes:
    """The state that has the most weight at each place."""
    ax, surface = axis(ax), result.landscape
    colors = [state_color(k) for k in range(len(result.states))]
    if len(surface.edges) == 1:
        density = surface.states / np.diff(surface.edges[0])[:, None]
        for k, color in enumerate(colors):
            ax.stairs(density[:, k], surface.edges[0], fill=True, color=color, alpha=0.85)
        ax.set(xlabel=literal(surface.names[0]), ylabel="equilibrium density")
    else:
        states = np.where(surface.states.any(axis=-1), surface.states.argmax(axis=-1), np.nan)
        _draw(ax, surface, states, None, cmap=ListedColormap(colors), vmin=-0.5, vmax=len(colors) - 0.5)
    _state_legend(ax, len(colors))
    return ax


def trace(result: Analysis, *, process: int = 0, ax: Axes | None = None) -> Axes:
    """A slow coordinate through all the runs, end to end, coloured by state."""
    ax, step = axis(ax), -(-result.data.n_frames // _POINTS)
    firsts, columns = np.cumsum([0, *result.data.lengths]), []
    for data in (result.slow_coordinates, result.labels):
        runs = (
            run.cut(-first % step, run.length, step) for run, first in zip(data.runs, firsts, strict=False)
        )
        columns.append(np.concatenate([run.read(0, run.length) for run in runs if run.length]))
    values, states = columns[0][:, process], columns[1][:, 0]
    times = np.arange(len(values)) * step * result.data.clock.dt
    factor, unit = shown_in(times, result.time_unit)
    for state in np.unique(states):
        here = states == state
        ax.plot(
            times[here] * factor, values[here], ".", ms=3, mew=0, color=state_color(state), rasterized=True
        )
    ax.set(xlabel=f"time, runs end to end ({unit})", ylabel=f"slow coordinate {process + 1} (unit variance)")
    _state_legend(ax, len(result.states))
    return ax


def _surface(source: Any, X: Any) -> Landscape:
    if isinstance(source, Analysis):
        return source.landscape
    model = model_of(source)
    if X is None or not isinstance(model, KineticModel):
        raise InputError("Give the result of analyze, or a fitted GMTM or MSM and its data.")
    data = model.chart.matching(X)
    return landscape(model, data, data.replace(names=list(model.chart.names), periodic=model.chart.ranges()))


def _draw(ax: Axes, surface: Landscape, values: Array, label: str | None, **colors: Any) -> None:
    x, *others = surface.edges
    ax.set_xlabel(literal(surface.names[0]))
    if not others:
        ax.plot((x[1:] + x[:-1]) / 2, values, color=INK)
        ax.set_ylabel(label or "")
        return
    extent = (x[0], x[-1], others[0][0], others[0][-1])
    image = ax.imshow(values.T, origin="lower", extent=extent, aspect="auto", interpolation="none", **colors)
    ax.set_ylabel(literal(surface.names[1]))
    if label:
        ax.figure.colorbar(image, ax=ax, label=label)


def _state_legend(ax: Axes, n: int) -> None:
    for state in range(min(n, 12)):
        ax.plot([], [], "s", color=state_color(state), label=str(state))
    legend(ax, "state")
