"""Growing a GMTM where its kinetics need it.

A fit likes to cover the tails of two states with one broad Gaussian, which is a short cut between them.
The cells' own slow eigenvectors show such a Gaussian, and where to cut it.
"""

from functools import partial

import numpy as np
from scipy import sparse

from slowmodes.arrays import Array
from slowmodes.data.chart import Chart
from slowmodes.data.passes import sum_frames
from slowmodes.gmtm.flux import Parameters
from slowmodes.gmtm.gaussians import Gaussians
from slowmodes.gmtm.start import Survey


def split(look: Survey, counts: Array, slow: Array, at: Parameters, m: int) -> Parameters:
    """Up to m Gaussians, by halving those that differ most in `slow`, (cells, processes)."""
    statistic, width = partial(_shares, look.chart, at, len(counts)), len(at.flux) + look.moments.shape[1]
    seen = (counts + counts.T).max(axis=1, keepdims=True) > 0
    shares = (sum_frames(statistic, look.data, look.labels, width=width) + 1e-9) * seen
    columns, parents = list(shares.T), list(range(len(at.flux)))
    cuts = [_best_cut(column, slow) for column in columns]
    while len(columns) < m and cuts[worst := int(np.argmax([gain for gain, _ in cuts]))][0] > 0:
        column, side = columns[worst], cuts[worst][1]
        columns[worst] = column * side
        columns.append(column * ~side)
        parents.append(parents[worst])
        cuts[worst] = _best_cut(columns[worst], slow)
        cuts.append(_best_cut(columns[-1], slow))
    member = np.column_stack(columns) / np.maximum(shares.sum(axis=1, keepdims=True), 1e-300)
    fresh, family = look.covering(counts, member), np.eye(len(at.flux))[parents]
    # Children share out their parents' flux as the counts between them do.
    flux = fresh.flux * (family @ (at.flux / (family.T @ fresh.flux @ family)) @ family.T)
    whole = (family.sum(axis=0) == 1)[parents]
    means = np.where(whole[:, None], at.gaussians.means[parents], fresh.gaussians.means)
    factors = np.where(whole[:, None, None], at.gaussians.factors[parents], fresh.gaussians.factors)
    return Parameters(0.999 * flux + 0.001 * fresh.flux, Gaussians(means, factors))


def _best_cut(weights: Array, slow: Array) -> tuple[float, Array]:
    """The most variance that a cut across the main axis removes, and the cells on one side of it."""
    centred = slow - np.average(slow, axis=0, weights=weights)
    along = centred @ np.linalg.eigh(centred.T * weights @ centred)[1][:, -1]
    order = np.argsort(along)
    below, pull = np.cumsum(weights[order]), np.cumsum((weights * along)[order])
    above = below[-1] - below
    gains = np.where(np.minimum(below, above) > 2, pull**2 * below[-1] / np.maximum(below * above, 1), 0)
    return float(gains.max()), np.argsort(order) <= gains.argmax()


def _shares(chart: Chart, at: Parameters, n_cells: int, frames: Array, cells: Array) -> Array:
    """Σ γ over the frames of each cell, (cells, m)."""
    n = len(frames)
    member = sparse.csc_array((np.ones(n), cells[:, 0], np.arange(n + 1)), shape=(n_cells, n))
    return member @ at.evaluate(chart(frames))[0].T
