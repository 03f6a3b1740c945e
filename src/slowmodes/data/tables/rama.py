"""`gmx rama` writes φ, ψ and a residue in each row, with nothing to mark where a frame ends."""

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.columns import distinct
from slowmodes.data.tables.scan import as_text
from slowmodes.errors import InputError, Note

_MOST_RESIDUES = 100_000


def frames_of(path: str, angles: Array, residues: Array) -> tuple[Array, list[str], list[Note]]:
    """(rows, 2) angles as (frames, 2 × residues), with their names."""
    size = _rows_in_a_frame(path, residues)
    n_frames, rest = divmod(len(angles), size)
    frames = angles[: n_frames * size].reshape(n_frames, 2 * size)
    labels = distinct(map(as_text, residues[:size]))
    names = [f"{angle}:{name}" for name in labels for angle in ("phi", "psi")]
    notes = []
    if rest:
        notes.append(
            Note("unfinished_line", f"{path}: dropped the last frame, which has {rest} of {size} residues.")
        )
    if chains := _chains_in_turn(frames):
        notes.append(
            Note(
                "interleaved",
                f"{path}: frames {chains} apart are more alike than neighbours, as if {chains} chains with "
                "the same residue numbers took turns. Run gmx rama on one chain, or read the trajectory.",
            )
        )
    return frames, names, notes


def _rows_in_a_frame(path: str, residues: Array) -> int:
    """The shortest period of the labels. With several chains, a label repeats within a frame too."""
    codes = np.unique(residues, return_inverse=True)[1]
    repeats = np.flatnonzero(codes[1:] == codes[0]) + 1
    agreed = broken = 0
    for size in repeats[repeats <= _MOST_RESIDUES].tolist():
        if size <= agreed:  # it would fail at the same row (Fine and Wilf)
            continue
        differs = codes[size:] != codes[:-size]
        if differs.any():
            agreed = max(agreed, int(differs.argmax()))
            broken = broken or size + agreed
        elif not broken or 2 * size <= len(codes):
            return size
    if len(repeats):
        raise InputError(
            f"{path}: the residues do not come in the same order in every frame; the order first breaks at "
            f"row {broken + 1} of the data. Write the file again with gmx rama."
        )
    return len(codes)


def _chains_in_turn(frames: Array) -> int | None:
    sample = np.radians(frames[:500, :400])
    if len(sample) < 100 or not np.isfinite(sample).all():
        return None
    change = np.array([np.mean(1 - np.cos(sample[lag:] - sample[:-lag])) for lag in range(1, 13)])
    closer = np.flatnonzero(change < 0.7 * change[0])
    return int(closer[0]) + 1 if len(closer) else None
