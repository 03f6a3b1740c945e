"""Some thousands of weighted pairs that stand for all, and keep every rare one.

Most pairs sit in the largest basin and say the same thing. Work that takes very many passes runs on a
stand-in, and the whole data then corrects it.
"""

from functools import partial

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.blocks import Block
from slowmodes.data.chart import Chart
from slowmodes.data.passes import Pass
from slowmodes.data.sampling import uniforms
from slowmodes.data.trajectories import Trajectories
from slowmodes.gmtm.gaussians import monomials
from slowmodes.gmtm.statistics import HeldPairs, Pairs

_BLOCK = 2500  # pairs


def thinned(
    data: Trajectories,
    lag: int,
    chart: Chart,
    labels: Trajectories,
    counts: Array,
    importance: Array,
    size: int,
) -> HeldPairs:
    """About `size` pairs. Those between two given labels are drawn in proportion to their `importance`."""
    factors = np.geomspace(size / np.vdot(counts, importance), 1 / importance.min(), 100)
    factor = min(factors, key=lambda f: abs(np.vdot(counts, np.minimum(f * importance, 1)) - size))
    parts = Pass(data, [lag], beside=[labels]).sum(partial(_draw, lag, np.minimum(factor * importance, 1)))
    first, second, weights = map(np.concatenate, zip(*parts, strict=True))
    blocks = []
    for some in np.array_split(np.arange(len(weights)), len(weights) // _BLOCK + 1):
        # A block is its pairs' first frames, then their second frames.
        both, w = monomials(chart(np.concatenate([first[some], second[some]]))), weights[some]
        blocks.append(Pairs(both, w, np.concatenate([0 * w, w]), np.concatenate([-w, w]), len(w)))
    return HeldPairs(blocks)


def _draw(lag: int, chances: Array, block: Block) -> list[tuple[Array, ...]]:
    weights, labels = block.pair_weights(lag), block.beside[0][:, 0]
    numbers = block.frame_numbers()[: len(weights)]
    chance = np.minimum(chances[labels[: len(weights)], labels[lag:]] * weights, 1)
    kept = np.flatnonzero(uniforms(numbers, 0) < chance)
    return [(block.frames[kept], block.frames[kept + lag], weights[kept] / chance[kept])]
