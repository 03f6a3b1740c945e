"""The options that say what to read, shared by every command that reads data."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from slowmodes.errors import InputError

if TYPE_CHECKING:
    from slowmodes.data.read import Inputs
    from slowmodes.data.trajectories import Trajectories


def option(name: str, metavar: str | None, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, show_default=False)


Files = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE...",
        help="Trajectories or tables, quoted patterns, or @LIST for a file that lists them.",
        show_default=False,
    ),
]
Top = Annotated[Path | None, option("--top", "FILE", "The topology of MD trajectories.")]
Features = Annotated[
    list[str] | None,
    option("--features", "KINDS", "What to compute from atoms; use commas or repeat. Default: backbone."),
]
Columns = Annotated[
    str | None,
    option(
        "--columns", "NAMES", "Names or patterns, as in 'phi*,d1'. Default: all but time, bias and the like."
    ),
]
Dt = Annotated[str | None, option("--dt", "TIME", "The time between stored frames, as in 100ps.")]
Periodic = Annotated[
    list[str] | None,
    option("--periodic", "SPEC", "Periodic columns: 'phi*=degrees', psi=radians, x=0:10, or none."),
]
Stride = Annotated[int, option("--stride", "N", "Keep every Nth frame.")]
Discard = Annotated[
    str | None, option("--discard", "TIME", "Drop this from the start of each run: 10ns, 500frames.")
]
Join = Annotated[bool, option("--join", None, "Make one run of consecutive files whose times run on.")]


def open_data(
    files: Sequence[str],
    top: Path | None = None,
    features: Sequence[str] | None = None,
    columns: str | None = None,
    dt: str | None = None,
    periodic: Sequence[str] | None = None,
    stride: int = 1,
    discard: str | None = None,
    join: bool = False,
) -> "Trajectories":
    """The data that the options describe. The command should print its `notes`."""
    return open_inputs(files, top, features, columns, dt, periodic, stride, discard, join)[1]


def open_inputs(
    files: Sequence[str],
    top: Path | None,
    features: Sequence[str] | None,
    columns: str | None,
    dt: str | None,
    periodic: Sequence[str] | None,
    stride: int,
    discard: str | None,
    join: bool,
) -> "tuple[Inputs, Trajectories]":
    """As `open_data`, with what was understood of each file."""
    from slowmodes.data.read import combine, recordings
    from slowmodes.data.units import parse_time

    # A slip in an option should not wait for the files to be read.
    ranges = parse_periodic(periodic)
    for text, what in ((dt, "frame interval"), (discard, "time to discard")):
        if text is not None:
            parse_time(text, what)
    chosen = list(features) if features else "backbone"
    inputs = recordings(list(files), top=top, features=chosen, columns=columns, even=dt is not None)
    return inputs, combine(inputs, dt=dt, periodic=ranges, stride=stride, discard=discard or 0, join=join)


def parse_periodic(specs: Sequence[str] | None) -> Any:
    """`--periodic` as the `periodic` of `read`."""
    from slowmodes.data.tables.plumed import bound

    items = _items(specs)
    if items == ["none"]:
        return False
    ranges: dict[str, Any] = {}
    for item in items:
        name, _, span = item.rpartition("=")
        ends = tuple(bound(end.strip()) for end in span.split(":"))
        if not name or not (span in ("degrees", "radians") or (len(ends) == 2 and None not in ends)):
            raise InputError(
                f"--periodic {item!r} must be NAME=degrees, NAME=radians or NAME=LOW:HIGH, or none by itself."
            )
        ranges[name] = ends if len(ends) == 2 else span
    return ranges or None


def _items(values: Sequence[str] | None) -> list[str]:
    return [item.strip() for value in values or [] for item in value.split(",") if item.strip()]
