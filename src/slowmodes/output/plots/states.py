"""The states: the traffic between them, and what tells them apart."""

from itertools import combinations

import numpy as np
from matplotlib.axes import Axes

from slowmodes.analysis.result import Analysis
from slowmodes.analysis.tables import percent
from slowmodes.output.plots.style import FAINT, INK, axis, legend, literal, state_color


def network(result: Analysis, *, ax: Axes | None = None) -> Axes:
    """States sized by population, joined by lines as wide as the root of the direct flux between them."""
    ax, states = axis(ax), result.states
    angles = np.pi - 2 * np.pi * np.arange(len(states)) / len(states)
    places = np.column_stack([np.cos(angles), np.sin(angles)])
    flux, sets = result.headline.chain.flux, states.sets
    pairs = [
        (a, b)
        for a, b in combinations(range(len(states)), 2)
        if result.estimates.passages[[a, b], [b, a]].any()
    ]
    traffic = np.array([flux[sets[a]][:, sets[b]].sum() for a, b in pairs])
    for pair, share in zip(pairs, traffic / traffic.max(initial=1e-300), strict=True):
        if share > 1e-3:
            ax.plot(
                *places[list(pair)].T,
                color=FAINT,
                lw=0.4 + 7 * np.sqrt(share),
                solid_capstyle="butt",
                zorder=1,
            )
    for state, (place, population) in enumerate(zip(places, states.populations, strict=True)):
        size = (15 + 24 * np.sqrt(population)) * min(1, 12 / len(states))
        ax.plot(*place, "o", ms=size, color=state_color(state))
        ax.annotate(str(state), place, ha="center", va="center_baseline", color="white", weight="bold")
        away = place * (size / 2 + 4) + [16 * place[0], 6 * place[1]]
        ax.annotate(
            percent(population), place, away, textcoords="offset points", ha="center", va="center", color=INK
        )
    ax.set(xlim=(-1.9, 1.7), ylim=(-1.45, 1.45), aspect="equal")
    ax.set_axis_off()
    return ax


def features(result: Analysis, *, n: int = 10, ax: Axes | None = None) -> Axes:
    """The features that set each state furthest from the rest."""
    ax, contrast = axis(ax), result.contrast
    columns = contrast.leading(n)
    for state, row in enumerate(contrast.separation):
        ax.plot(
            row[columns], range(len(columns)), "o", color=state_color(state), label=str(state), alpha=0.85
        )
    ax.set_yticks(range(len(columns)), [literal(contrast.names[column]) for column in columns])
    ax.set(xlabel="separation (σ)", ylim=(len(columns) - 0.5, -0.5))
    ax.set_xlim(left=0)
    ax.grid(axis="y", color="#e8e8e8")
    legend(ax, "state")
    return ax


def residues(result: Analysis, *, ax: Axes | None = None) -> Axes:
    """For each residue, each state's largest separation among the features that involve it."""
    ax, found = axis(ax), result.contrast.residues
    for state, row in enumerate(np.transpose(list(found.values()))):
        ax.plot(
            row, "o-" if len(found) <= 40 else "-", ms=4, lw=1, color=state_color(state), label=str(state)
        )
    ticks = range(0, len(found), -(-len(found) // 10) or 1)
    ax.set_xticks(ticks, [literal(list(found)[tick], 12) for tick in ticks], rotation=90)
    ax.set(xlabel="residue", ylabel="separation (σ)")
    ax.set_ylim(bottom=0)
    legend(ax, "state")
    return ax
