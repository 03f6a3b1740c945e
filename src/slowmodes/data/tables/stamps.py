"""What the time, step or index column of a table says of its runs."""

from itertools import pairwise

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.columns import RUN, TIME
from slowmodes.data.recording import Recording
from slowmodes.errors import InputError, Note


def apply_stamps(recording: Recording, stamps: Array, name: str, role: str | None, even: bool) -> None:
    """Divide the single run. `even` is the user's word that the frames are evenly spaced."""
    path, (whole,) = recording.path, recording.runs
    if len(bad := np.flatnonzero(~(np.abs(stamps) < 1e100))):
        raise InputError(
            f"{path}, frame {bad[0]}, column {name}: the value is {stamps[bad[0]]}. Mend or delete that row."
        )
    if role == RUN:
        cut_at(recording, (np.flatnonzero(np.diff(stamps)) + 1).tolist(), f"{name} changes")
        return
    recording.counted = role != TIME
    if len(stamps) == 1:
        recording.spans = [(float(stamps[0]), float(stamps[0]))]
        return
    notes = list(recording.notes)
    recording.divide(stamps, _resolution(stamps))
    faults = len(recording.runs) - 1 + whole.length - sum(run.length for run in recording.runs)
    # Short runs in one file each start again from an earlier time, which is no sign of uneven sampling.
    uneven = faults - np.count_nonzero(np.diff(stamps) < 0) > max(10, 0.1 * len(stamps))
    if uneven and not even:
        raise InputError(
            f"{path}: column {name} does not advance evenly; {faults:,} of its {len(stamps) - 1:,} steps are "
            f"not {recording.interval:g}. A lag needs evenly spaced frames. If they are, and the column is "
            "only rounded, give the interval with --dt (dt= in Python)."
        )
    if uneven or recording.interval is None:
        recording.runs, recording.interval, recording.spans = [whole], None, None
        message = (
            f"{path}: column {name} does not advance evenly, so it was ignored: the rows are taken as "
            "consecutive frames of one run."
        )
        recording.notes = [*notes, Note("stamps_ignored", message)]


def cut_at(recording: Recording, rows: list[int], reason: str) -> None:
    (whole,) = recording.runs
    if rows:
        recording.runs = [whole.cut(a, b) for a, b in pairwise([0, *rows, whole.length])]
        message = (
            f"{recording.path}: {reason} at frame {rows[0]}, so a new run starts there. "
            f"The file holds {len(recording.runs)} runs."
        )
        recording.notes.append(Note("restart", message))


def _resolution(stamps: Array) -> float:
    """How far a stamp may be off: half its last printed digit, or the rounding of single precision."""
    sample = stamps[:: max(1, len(stamps) // 1000)]
    if (sample == np.round(sample)).all() and (stamps[:1000] == np.round(stamps[:1000])).all():
        return 0.0
    sample = np.concatenate([sample, stamps[:1000]])
    digits = next((n for n in range(1, 9) if np.allclose(sample, sample.round(n), rtol=1e-13, atol=0)), 16)
    return max(0.51 * 10.0**-digits, 2.0**-24 * float(np.abs(sample).max()))
