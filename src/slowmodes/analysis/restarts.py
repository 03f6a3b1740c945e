"""Where to start new runs: in the states with the fewest frames, and there in the cells with the fewest."""

from functools import partial

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.passes import sum_frames
from slowmodes.data.trajectories import Trajectories
from slowmodes.errors import whole_number
from slowmodes.kinetics.counts import cell_sizes
from slowmodes.kinetics.representatives import Frames, draw_frames
from slowmodes.kinetics.states import States


def restart_frames(states: States, cells: Trajectories, n: int, seed: int) -> Frames:
    """States share the `n` frames in inverse proportion to their own. Unconnected cells count as one more."""
    sizes = sum_frames(partial(_sizes, len(states.cell_states)), cells)
    groups = states.cell_states % (len(states) + 1)
    totals, taken = np.bincount(groups, sizes), np.zeros(len(sizes))
    for _ in range(min(whole_number("n", n), cells.n_frames)):
        load = np.where(taken < sizes, sizes * (taken + 1), np.inf)
        shares = np.bincount(groups, taken)
        group = np.where(shares < totals, totals * (shares + 1), np.inf).argmin()
        taken[np.where(groups == group, load, np.inf).argmin()] += 1
    wanted, places = np.flatnonzero(taken), np.full(len(taken) + 1, -1)
    places[wanted] = range(len(wanted))
    drawn = draw_frames(cells, partial(_place, places), len(wanted), int(taken.max()), seed)
    return [frame for frames, cell in zip(drawn, wanted, strict=True) for frame in frames[: int(taken[cell])]]


def _sizes(n_cells: int, cells: Array) -> Array:
    return cell_sizes(cells[:, 0], n_cells)


def _place(places: Array, cells: Array) -> Array:
    return places[cells[:, 0]]
