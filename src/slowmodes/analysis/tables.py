"""An analysis in words and small tables, for the terminal, a notebook and the report."""

import textwrap
from dataclasses import dataclass
from html import escape
from itertools import permutations
from typing import TYPE_CHECKING

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.units import format_time
from slowmodes.errors import printable

if TYPE_CHECKING:
    from slowmodes.analysis.result import Analysis

MODEL_NAMES = {"tica": "tICA", "kernel_tica": "kernel tICA", "gmtm": "GMTM", "msm": "MSM"}
_MOST_STATES = 5  # with more, the passage times are too many for a terminal


@dataclass(frozen=True)
class Table:
    title: str
    headers: list[str]
    rows: list[list[str]]

    def text(self) -> str:
        lines = [self.headers, *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        padded = ("   ".join(cell.ljust(w) for cell, w in zip(line, widths, strict=True)) for line in lines)
        return "\n".join([self.title, *(f"  {line}".rstrip() for line in padded)])

    def html(self) -> str:
        lines = [("th", self.headers), *(("td", row) for row in self.rows)]
        rows = ("".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in line) for tag, line in lines)
        return f"<table><caption>{escape(self.title)}</caption><tr>{'</tr><tr>'.join(rows)}</tr></table>"


def headline(result: "Analysis") -> str:
    """The answer in one line."""
    codes, times, n = {note.code for note in result.warnings}, result.timescales, len(result.states)
    if "no_slow_process" in codes:
        return "No slow process"
    if not np.isfinite(times[:1]).any() or "undersampled" in codes:
        return "The data does not determine the slowest process"
    bound = "at least " if np.isnan(result.intervals[0, 1]) and "not_markovian" in codes else ""
    slowest = f"slowest process takes {bound}{format_time(times[0], result.time_unit)}"
    return f"{n} states; the {slowest}" if n > 1 else f"No distinct states; the {slowest}"


def overview(result: "Analysis") -> str:
    data, model = result.data, result.headline
    length = "" if data.dt is None else f" ({data.clock.describe(data.n_frames)})"
    return (
        f"{len(data):,} run(s), {data.n_frames:,} frames{length}, {data.n_columns:,} feature(s). "
        f"{MODEL_NAMES[result.model]} at a lag of {model.clock.describe(model.lag)}."
    )


def processes(result: "Analysis") -> Table:
    found, unit = result.estimates, result.time_unit
    each = zip(found.timescales, found.intervals, found.round_trips, strict=True)
    rows = [[str(k), _time(t, unit), _span(ends, unit), f"{n:,}"] for k, (t, ends, n) in enumerate(each, 1)]
    return Table("Slow processes", ["process", "timescale", "90% interval", "round trips"], rows)


def states(result: "Analysis") -> Table:
    found = result.estimates
    each = zip(found.populations, found.population_intervals, result.states.free_energies, strict=True)
    rows = [
        [
            str(k),
            percent(p),
            "unknown" if np.isnan(ends).any() else " to ".join(map(percent, ends)),
            f"{g:.1f} kT",
            _time(found.exit_times[k], result.time_unit, "–"),
        ]
        for k, (p, ends, g) in enumerate(each)
    ]
    return Table("States", ["state", "population", "90% interval", "free energy", "exit time"], rows)


def passages(result: "Analysis") -> Table:
    found, unit = result.estimates, result.time_unit
    rows = [
        [
            f"{a} → {b}",
            _time(found.mfpt[a, b], unit),
            _span(found.mfpt_intervals[a, b], unit),
            f"{found.passages[a, b]:,}",
        ]
        for a, b in permutations(range(len(result.states)), 2)
    ]
    return Table("Mean first passage times", ["states", "time", "90% interval", "passages seen"], rows)


def methods(result: "Analysis") -> Table:
    n = max(map(len, result.compared.values()))
    rows = [
        [
            MODEL_NAMES[name],
            result.data.clock.describe(result.estimators[name].model_.lag),
            *(
                _time(t, result.time_unit, "–")
                for t in np.pad(times, (0, n - len(times)), constant_values=np.nan)
            ),
        ]
        for name, times in result.compared.items()
    ]
    return Table(
        "Timescale of each process, by method", ["method", "lag", *(str(k + 1) for k in range(n))], rows
    )


def choices(result: "Analysis") -> Table:
    rows = [[f"--{c.setting.replace('_', '-')}", c.value, c.reason] for c in result.choices]
    return Table("Choices", ["option", "value", "why"], rows)


def as_text(result: "Analysis") -> str:
    parts = [f"{headline(result)}.\n{overview(result)}", *(table.text() for table in _answer(result))]
    automatic = [row for row in choices(result).rows if row[2] != "As given."]
    notes = [f"[{note.code}] {note.message}" for note in result.warnings]
    for title, lines in (
        ("Chosen from the data", [f"{a} {b}: {why}" for a, b, why in automatic]),
        ("Warnings", notes),
    ):
        if lines:
            parts.append("\n".join([title, *map(_filled, lines)]))
    return "\n\n".join(parts)


def as_html(result: "Analysis") -> str:
    notes = (f"<p><b>{escape(note.code)}:</b> {escape(note.message)}</p>" for note in result.warnings)
    return "".join(
        [
            f"<p><b>{escape(headline(result))}.</b> {escape(overview(result))}</p>",
            *notes,
            *(table.html() for table in _answer(result)),
        ]
    )


def _answer(result: "Analysis") -> list[Table]:
    times = [passages(result)] if len(result.states) <= _MOST_STATES else []
    every = [processes(result), states(result), *times, methods(result)]
    return [table for table in every if table.rows and len(result.timescales)]


def _filled(line: str) -> str:
    text = printable(line)
    return textwrap.fill(
        text,
        100,
        initial_indent="  ",
        subsequent_indent="    ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def _time(value: float, unit: str, otherwise: str = "not determined") -> str:
    return format_time(value, unit) if np.isfinite(value) else otherwise


def _span(ends: Array, unit: str) -> str:
    low, high = (_time(end, unit, "") for end in ends)
    if low:
        return f"{low} to {high}" if high else f"over {low}"
    return f"under {high}" if high else "unknown"


def percent(share: float) -> str:
    return f"{100 * share:.{1 if share >= 0.01 or share == 0 else 2 if share >= 0.001 else 3}f}%"
