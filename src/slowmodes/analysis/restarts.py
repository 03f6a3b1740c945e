"""Where to start new runs: in the states with the fewest frames, and there in the cells with the fewest."""

from collections import Counter
from functools import partial

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.blocks import Block
from slowmodes.data.passes import Pass
from slowmodes.data.sampling import uniforms
from slowmodes.data.trajectories import Trajectories
from slowmodes.errors import whole_number
from slowmodes.kinetics.counts import cell_sizes
from slowmodes.kinetics.representatives import Frames, best_frames
from slowmodes.kinetics.states import States


def restart_frames(states: States, data: Trajectories, n: int, seed: int) -> Frames:
    """States share the `n` frames in inverse proportion to their own. Unconnected cells count as one more."""
    cells = states.model.cell_labels(data)
    sizes = Pass(cells).sum(partial(_sizes, len(states.cell_states)))
    groups = states.cell_states % (len(states) + 1)
    totals, taken = np.bincount(groups, sizes), np.zeros(len(sizes))
    for _ in range(min(whole_number("n", n), data.n_frames)):
        load = np.where(taken < sizes, sizes * (taken + 1), np.inf)
        shares = np.bincount(groups, taken)
        group = np.where(shares < totals, totals * (shares + 1), np.inf).argmin()
        taken[np.where(groups == group, load, np.inf).argmin()] += 1
    wanted = Counter({cell: int(taken[cell]) for cell in np.flatnonzero(taken)})
    drawn = best_frames(cells, partial(_drawn, np.array(list(wanted)), seed), max(wanted.values()))
    return [frame for frames, count in zip(drawn, wanted.values(), strict=True) for frame in frames[:count]]


def _sizes(n_cells: int, block: Block) -> Array:
    return cell_sizes(block.frames[:, 0], n_cells)


def _drawn(cells: Array, key: int, block: Block) -> Array:
    return np.where(block.frames == cells, uniforms(block.frame_numbers(), key)[:, None], np.inf)
