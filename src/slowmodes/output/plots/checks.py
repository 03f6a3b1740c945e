"""Whether the model holds: implied timescales, the Chapman-Kolmogorov test, and the methods side by side."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from slowmodes.analysis.result import Analysis
from slowmodes.analysis.tables import MODEL_NAMES
from slowmodes.errors import InputError
from slowmodes.output.plots.style import FAINT, INK, MARKERS, axis, legend, shown_in, state_color
from slowmodes.validation.chapman_kolmogorov import ChapmanKolmogorov
from slowmodes.validation.lag_scan import LagScan


def implied_timescales(source: Analysis | LagScan, *, ax: Axes | None = None) -> Axes:
    """Bands are 90% intervals. The hatched region is under the lag, where nothing can be resolved."""
    ax, scan = axis(ax), source.scan if isinstance(source, Analysis) else source
    n = max(len(source.timescales), 1) if isinstance(source, Analysis) else scan.timescales.shape[1]
    factor, unit = shown_in(scan.timescales, scan.time_unit)
    lags = scan.lag_times * factor
    for k, times in enumerate(scan.timescales.T[:n] * factor):
        # Processes are greys, since colours are kept for states.
        ax.plot(
            lags, times, marker=MARKERS[k % 8], ms=4, lw=1, color=str(0.1 + 0.5 * k / n), label=str(k + 1)
        )
        ax.fill_between(lags, *scan.intervals[:, k].T * factor, color=INK, alpha=0.09, lw=0)
    low = min(lags.min(), np.nanmin(scan.timescales[:, :n] * factor, initial=np.inf)) / 1.5
    ax.fill_between(lags, low, lags, facecolor="none", edgecolor=FAINT, hatch="///", lw=0.8)
    if isinstance(source, Analysis):
        ax.axvline(source.lag * factor, color=INK, ls=":", lw=1)
    ax.set(xscale="log", yscale="log", xlabel=f"lag ({unit})", ylabel=f"implied timescale ({unit})")
    ax.set_ylim(bottom=low)
    _plain_numbers(ax.xaxis, ax.yaxis)
    legend(ax, "process")
    return ax


def chapman_kolmogorov(source: Analysis | ChapmanKolmogorov, *, ax: Axes | None = None) -> Axes:
    """The chance of being in the same state later: lines from the model, points ± one error from the data."""
    test = source.chapman_kolmogorov if isinstance(source, Analysis) else source
    if test is None:
        raise InputError("The analysis has one state, so there was nothing to test.")
    ax, (factor, unit) = axis(ax), shown_in(test.times, test.time_unit)
    times = test.times * factor
    for k in range(test.predicted.shape[1]):
        color = state_color(k)
        ax.plot([0, *times], [1, *test.predicted[:, k, k]], color=color, label=str(k))
        ax.errorbar(times, test.observed[:, k, k], test.errors[:, k, k], fmt="o", ms=4, lw=1, color=color)
    ax.set(xlabel=f"time ({unit})", ylabel="probability of the same state", ylim=(-0.03, 1.03))
    legend(ax, "state")
    return ax


def methods(result: Analysis, *, ax: Axes | None = None) -> Axes:
    """Each method's timescales, over the headline model's 90% intervals."""
    ax, n = axis(ax), len(result.timescales)
    factor, unit = shown_in(np.concatenate(list(result.compared.values())), result.time_unit)
    low, high = result.intervals.T * factor
    ax.bar(np.arange(1, n + 1), high - low, 0.7, low, color="#e6e6e6")
    for index, (name, times) in enumerate(result.compared.items()):
        places = np.arange(1, len(times) + 1) + 0.15 * (index - (len(result.compared) - 1) / 2)
        fill = INK if name == result.model else "white"
        ax.plot(places, times * factor, MARKERS[index], color=INK, mfc=fill, ms=5, label=MODEL_NAMES[name])
    ax.use_sticky_edges = False
    ax.set(yscale="log", xlabel="process", ylabel=f"timescale ({unit})", xticks=range(1, n + 1))
    _plain_numbers(ax.yaxis)
    legend(ax)
    return ax


def _plain_numbers(*axes: Axis) -> None:
    """0.1 and 20, not powers of ten, with more of them on a short range."""
    for each in axes:
        low, high = each.get_view_interval()
        steps = (1,) if high > 150 * low else (1, 2, 5) if high > 4 * low else (1, 1.5, 2, 3, 4, 5, 6, 8)
        each.set_major_locator(LogLocator(subs=steps))
        each.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        each.set_minor_formatter(NullFormatter())
