"""From recordings to runs: their one frame interval, continuations, equilibration and stride."""

import math
from collections.abc import Sequence

import numpy as np

from slowmodes.data.columns import listed
from slowmodes.data.recording import Recording
from slowmodes.data.runs import JoinedRun, Run
from slowmodes.data.units import SECONDS, Clock, Lag, convert, parse_time
from slowmodes.errors import InputError, Note, whole_number

_GIVE = "--dt (dt= in Python)"


def stated_clock(dt: str | float | None, time_unit: str | None) -> Clock | None:
    """The interval that the user gave, in `time_unit` if there is one."""
    return None if dt is None else _in_unit(Clock.stated(dt, time_unit), time_unit)


def shared_clock(
    recordings: Sequence[Recording], stated: Clock | None, time_unit: str | None
) -> tuple[Clock, list[Note]]:
    """The interval between stored frames: the user's, or else the one on which the files agree."""
    _check_intervals(recordings)
    clocks = [(recording, _own_clock(recording, time_unit)) for recording in recordings]
    known = [(recording, clock) for recording, clock in clocks if clock]
    if stated is not None:
        for recording, clock in known:
            if recording.time_unit and not stated.agrees_with(clock):
                message = (
                    f"{recording.path} has frames {clock.describe(1)} apart by its own times, "
                    f"but the interval given, {stated.describe(1)}, is used."
                )
                return stated, [Note("interval_overridden", message)]
        return stated, []
    # A file of one frame has no interval to know.
    unknown = [r for r, clock in clocks if not clock and (not known or sum(x.length for x in r.runs) > 1)]
    if not unknown:
        for recording, clock in known:
            if _scale(recording)[0] != _scale(known[0][0])[0] and not clock.agrees_with(known[0][1]):
                raise _different(known[0][0], recording)
        return _in_unit(known[0][1], time_unit), []
    first = unknown[0]
    if time_unit not in (None, "frames"):
        raise InputError(
            f"{first.path} has no times for the unit {time_unit!r} to apply to. Give dt as well."
        )
    reason = "does not give the time between frames"
    if first.interval and not first.counted:
        reason = f"has times {first.interval:g} apart, but does not give their unit"
    message = f"{first.path} {reason}, so times are in frames. Give the interval with {_GIVE}."
    return Clock(), [Note("no_interval", message)]


def joined(recordings: Sequence[Recording], join: bool) -> tuple[list[Run], list[Note]]:
    """All runs, with each file's first run continuing the last of the file before where its stamps do."""
    chains: list[list[Run]] = []
    made, possible, apart = [], [], []
    for index, recording in enumerate(recordings):
        runs = list(recording.runs)
        if index:
            before = recordings[index - 1]
            twins = _twins_at_seam(before, recording)
            pair = f"{recording.path} after {before.path}"
            if twins is None:
                apart.append(pair if before.spans and recording.spans else f"{pair} (no times to check)")
            elif join or (twins and _is_colvars_restart(before, recording)):
                first = runs.pop(0)
                chains[-1] += [first.cut(twins, first.length)] if first.length > twins else []
                made.append(pair + " (its repeated first frame is dropped)" * twins)
            else:
                possible.append(pair)
        chains += [[run] for run in runs]
    notes = []
    if made:
        notes.append(Note("joined", f"Joined into one run: {listed(made, 3)}."))
    if possible:
        message = (
            f"Time runs on in {listed(possible, 3)}. If they are one run, use --join (join=True in Python)."
        )
        notes.append(Note("could_join", message))
    if join and apart:
        notes.append(Note("not_joined", f"Not joined, since time is not seen to run on: {listed(apart, 3)}."))
    return [chain[0] if len(chain) == 1 else JoinedRun(chain) for chain in chains], notes


def thinned(runs: Sequence[Run], clock: Clock, discard: Lag, stride: int) -> tuple[list[Run], list[Note]]:
    """Drop `discard` from the start of each run, then keep every `stride`-th frame."""
    if isinstance(discard, str):
        frames = clock.in_frames(discard, "time to discard")
        if not 0 <= frames < math.inf:
            raise InputError(f"The time to discard must be 0 or more, not {discard}.")
        start = math.ceil(frames - min(1e-6 * frames, 0.01))
    else:
        start = whole_number("discard", discard, least=0)
    kept = [run.cut(start, run.length, stride) for run in runs if run.length > start]
    if not kept:
        longest = max(run.length for run in runs)
        raise InputError(f"Discarding {start:,} frames leaves none: the longest run has {longest:,}.")
    notes = []
    if start and len(kept) < len(runs):
        message = (
            f"{len(runs) - len(kept)} run(s) end within the {start:,} discarded frames, and are left out."
        )
        notes.append(Note("runs_discarded", message))
    if stride > 1 and clock.unit == "frames":
        notes.append(Note("stride", f"With this stride, one frame is {stride} of the stored frames."))
    return kept, notes


def _in_unit(clock: Clock, time_unit: str | None) -> Clock:
    if time_unit is None:
        return clock
    unit = parse_time(f"1 {time_unit}", "time unit")[1]
    return Clock() if unit == "frames" else Clock(convert(clock.dt, clock.unit, unit), unit)


def _own_clock(recording: Recording, time_unit: str | None) -> Clock | None:
    unit = recording.time_unit or (None if recording.counted or time_unit == "frames" else time_unit)
    if unit is None or recording.interval is None:
        return None
    return Clock(recording.interval, parse_time(f"1 {unit}", "time unit")[1])


def _scale(recording: Recording) -> tuple[str, float]:
    """What a file's stamps measure, and the factor that makes them comparable with others that do."""
    if recording.time_unit in SECONDS:
        return "s", SECONDS[recording.time_unit]
    return recording.time_unit or ("count" if recording.counted else "time"), 1.0


def _check_intervals(recordings: Sequence[Recording]) -> None:
    seen: dict[str, tuple[Recording, float]] = {}
    for recording in recordings:
        if recording.interval is not None:
            kind, factor = _scale(recording)
            other, interval = seen.setdefault(kind, (recording, recording.interval * factor))
            if not math.isclose(interval, recording.interval * factor, rel_tol=1e-3):
                raise _different(other, recording)


def _different(one: Recording, other: Recording) -> InputError:
    first, second = (f"{r.interval:g} {r.time_unit or ''}".strip() for r in (one, other))
    return InputError(
        f"{one.path} has frames {first} apart, but {other.path} has them {second} apart, so they cannot "
        "share a lag. Write them at one interval, or analyse them separately."
    )


def _twins_at_seam(before: Recording, after: Recording) -> int | None:
    """1 where `after` begins with the last frame of `before`, 0 where with the next, otherwise None."""
    timed = before if before.interval else after
    if not (before.spans and after.spans and timed.interval) or _scale(before)[0] != _scale(after)[0]:
        return None
    gap = after.spans[0][0] * _scale(after)[1] - before.spans[-1][1] * _scale(before)[1]
    steps = gap / (timed.interval * _scale(timed)[1])
    return 1 if abs(steps) < 0.25 else 0 if abs(steps - 1) < 0.25 else None


def _is_colvars_restart(before: Recording, after: Recording) -> bool:
    """The same step with the same values: not another replica that happens to start there."""
    if not before.kind == after.kind == "Colvars":
        return False
    last = before.runs[-1]
    return np.allclose(
        last.read(last.length - 1, last.length), after.runs[0].read(0, 1), rtol=1e-4, atol=1e-6
    )
