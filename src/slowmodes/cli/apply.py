"""`slowmodes apply`: place new runs in the states of a finished analysis."""

from pathlib import Path
from typing import Annotated

import typer

from slowmodes.cli import inputs, running
from slowmodes.errors import InputError


def apply(
    results: Annotated[Path, typer.Argument(metavar="RESULTS", help="The folder that analyze wrote.")],
    files: inputs.Files,
    out: running.Out,
    top: inputs.Top = None,
    columns: inputs.Columns = None,
    stride: inputs.Stride = 1,
    scheduler: running.Scheduler = None,
) -> None:
    """Give each frame of new runs its state and slow coordinates in a saved analysis."""
    import numpy as np

    import slowmodes as sm
    from slowmodes.analysis.tables import Table, percent
    from slowmodes.output import destination, names
    from slowmodes.output.data_files import write_frames

    saved = sm.load(results)
    if not isinstance(saved, sm.StateMap):
        raise InputError(f"{results} holds a {type(saved).__name__}. Give the folder that analyze wrote.")
    if (out / "summary.json").exists():
        raise InputError(f"{out} holds an analysis, which this would replace. Choose another --out.")
    destination.check(out, names.FRAMES)
    with running.on(scheduler):
        tics = saved.tica.transform(saved.read(list(files), top=top, columns=columns, stride=stride))
        labels = saved.states.labels(tics)
        with destination.replacing(out) as new:
            write_frames(new / "frames", labels, saved.coordinates(tics))
    counts = np.sum([np.bincount(run[:, 0] + 1, minlength=len(saved.states) + 1) for run in labels], axis=0)
    known = [*map(percent, saved.states.populations), ""]
    each = zip([*map(str, range(len(saved.states))), "none"], np.roll(counts, -1), known, strict=True)
    rows = [[state, f"{n:,}", percent(n / counts.sum()), p] for state, n, p in each if p or n]
    print(Table("The new frames", ["state", "frames", "share", "at equilibrium"], rows).text())
    print(f"\nEach frame's state and slow coordinates: {out / 'frames'}")
