"""What all plots share: one colour for each state, readable units, and labels that stay text."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex

from slowmodes.data.units import convert, readable_unit
from slowmodes.errors import printable

# Okabe & Ito's palette, which colour-blind readers can tell apart.
_STATES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#b8a800", "#7a52a3")
INK, FAINT = "#222222", "#b5b5b5"
MARKERS = "osD^v<>p"


def state_color(state: int) -> str:
    """Grey stands for −1, outside the connected set."""
    if state < len(_STATES):
        return FAINT if state < 0 else _STATES[state]
    return to_hex(colormaps["tab20b"]((state - len(_STATES)) % 20))


def axis(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def shown_in(times: Any, unit: str) -> tuple[float, str]:
    """A factor and a unit that make the largest of some times readable."""
    finite = np.asarray(times)[np.isfinite(times)]
    shown = readable_unit(float(finite.max(initial=0)), unit)
    return convert(1.0, unit, shown), literal("µs" if shown == "us" else shown)


def literal(text: str, most: int = 26) -> str:
    """A user's name as a label: short, printable, and never a formula."""
    text = printable(text)
    return (text if len(text) <= most else text[: most - 1] + "…").replace("$", r"\$")


def legend(ax: Axes, title: str | None = None) -> None:
    """Beside the plot, where it covers nothing."""
    ax.legend(
        title=title,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        handlelength=1.4,
        borderaxespad=0.2,
    )
