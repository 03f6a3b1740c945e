"""report.html: one file that works offline, with the answer first. Its figures are also kept as SVG."""

import warnings
from base64 import b64encode
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import rc_context
from matplotlib.figure import Figure

from slowmodes.analysis import tables
from slowmodes.analysis.result import Analysis
from slowmodes.data.progress import track
from slowmodes.output import plots

# One column of a journal, and legible on a phone. The salt and the missing date make the files repeatable.
_STYLE: Any = {
    "figure.figsize": (4.2, 3.1),
    "font.size": 9.5,
    "svg.hashsalt": "slowmodes",
    "text.usetex": False,
}


def figures(result: Analysis) -> dict[str, Callable[..., Any]]:
    """The plots that this result has something to show in."""
    n, several = len(result.timescales), len(result.states) > 1
    known = any(np.isfinite(times).any() for times in result.compared.values())
    wanted = {"free_energy": True, "trace": n, "implied_timescales": True, "methods": known}
    wanted |= dict.fromkeys(("state_map", "network", "chapman_kolmogorov", "features"), several)
    wanted["residues"] = several and bool(result.contrast.residues)
    drawn = {name: getattr(plots, name) for name, there in wanted.items() if there}
    return drawn | {
        f"slow_coordinate{k + 1}": partial(plots.slow_coordinate, process=k) for k in range(min(n, 2))
    }


def draw(plot: Callable[..., Any], result: Analysis) -> Figure:
    with rc_context(_STYLE):
        figure = Figure(layout="constrained")
        plot(result, ax=figure.add_subplot())
    return figure


def write_report(result: Analysis, record: dict[str, Any], folder: Path) -> None:
    (folder / "figures").mkdir()
    images, chosen = {}, figures(result)
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a column's name in another script
        for name, plot in track(chosen.items(), "Drawing", len(chosen)):
            path = folder / "figures" / f"{name}.svg"
            draw(plot, result).savefig(path, dpi=250, metadata={"Date": None, "Creator": None})
            # As an image, an SVG can run nothing, whatever names are in it.
            images[name] = "data:image/svg+xml;base64," + b64encode(path.read_bytes()).decode()
    environment = Environment(
        loader=PackageLoader("slowmodes.output", "."), autoescape=True, undefined=StrictUndefined
    )
    page = environment.get_template("report.html").render(
        result=result, record=record, images=images, tables=tables, color=plots.state_color
    )
    (folder / "report.html").write_text(page, encoding="utf-8", errors="backslashreplace")
