"""Where a fit starts, which decides its kinetics.

The likelihood spends Gaussians on the most populated basin, and a higher likelihood can be worse kinetics.
So the data is cut into small cells, and the cells are grouped without regard to their populations.
"""

from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
from scipy import sparse

from slowmodes.arrays import Array
from slowmodes.data.chart import Chart
from slowmodes.data.mapping import map_frames
from slowmodes.data.passes import total
from slowmodes.data.sampling import nearest, sample_frames
from slowmodes.data.trajectories import Trajectories
from slowmodes.errors import InputError
from slowmodes.gmtm.flux import Parameters
from slowmodes.gmtm.gaussians import Gaussians, monomials, unpack
from slowmodes.gmtm.statistics import HeldPairs
from slowmodes.gmtm.thinning import thinned
from slowmodes.kinetics.cells import kmeans
from slowmodes.kinetics.counts import count_transitions, largest_connected
from slowmodes.tica.scaling import standardised

_CELLS = 200
_REGIONS = 32


@dataclass(frozen=True)
class Survey:
    """A first look at the data.

    data, labels: the connected part of the data, and the cell of each of its frames.
    chart: standardised coordinates. `metric` scales them to those in which the cells are k-means cells.
    centers, moments, regions: for each cell, its centre, its mean monomials,
        and its region among a few dozen.
    """

    data: Trajectories
    labels: Trajectories
    chart: Chart
    metric: Array
    centers: Array
    moments: Array
    regions: Array
    blur: Array
    dropped_share: float = 0.0

    def counts(self, lag: int) -> Array:
        return count_transitions(self.labels, lag, len(self.centers))[0].toarray()

    def stand_in(self, lag: int, size: int, chart: Chart) -> HeldPairs:
        counts, member = self.counts(lag), np.eye(self.regions.max() + 1)[self.regions]
        between = member @ (member.T @ counts @ member) @ member.T
        # Rare steps decide the kinetics, and rare cells the tails.
        rarity = 1 / (between + 1) + 1 / (counts.sum(axis=0) + 1) + 1 / (counts.sum(axis=1)[:, None] + 1)
        return thinned(self.data, lag, chart, self.labels, counts, np.sqrt(rarity), size)

    def start(self, counts: Array, m: int, rng: np.random.Generator) -> Parameters:
        """Up to m Gaussians, each on a group of cells."""
        seen = np.flatnonzero(counts.sum(axis=0) + counts.sum(axis=1))
        groups = nearest(self.centers[seen], kmeans(self.centers[seen], m, rng))
        member = np.zeros((len(counts), groups.max() + 1))
        member[seen, groups] = 1
        return self.covering(counts, member)

    def covering(self, counts: Array, member: Array) -> Parameters:
        """A Gaussian for each column of memberships (cells, m), with the flux counted between them."""
        sizes = counts.sum(axis=0) + counts.sum(axis=1)
        weight, first, second = unpack(member.T @ (sizes[:, None] * self.moments), self.chart.width)
        means = first / weight[:, None]
        covariances = second / weight[:, None, None] - means[:, :, None] * means[:, None]
        # χ is like the root of a density, and so wider than its frames. A single frame needs a width too.
        floor = (0.01 / np.sqrt(weight + 1))[:, None, None] * np.eye(self.chart.width) + np.diag(self.blur)
        flux = member.T @ (counts + counts.T) @ member
        # An entry that starts at 0 has no gradient, and would stay there.
        flux += 0.01 * np.minimum.outer(weight, weight) ** 0.5 / len(weight)
        return Parameters(flux / flux.sum(), Gaussians.of(means, 1.5 * covariances + floor))

    def recounted(self, at: Parameters, lag: int) -> Parameters:
        """The same Gaussians, with the flux counted at another lag."""
        gamma, counts = at.evaluate(self.centers / self.metric)[0], self.counts(lag)
        flux = gamma @ (counts + counts.T) @ gamma.T
        return Parameters(0.99 * flux / flux.sum() + 0.01 * at.flux, at.gaussians)


def survey(data: Trajectories, lag: int, m: int, rng: np.random.Generator) -> Survey:
    """Cells enough for m Gaussians."""
    frames = sample_frames(data, 20_000, Chart.of(data))
    chart, metric = standardised(data, lag, _unwrapping(data, frames))
    points = chart(frames)
    centers = kmeans(points * metric, max(min(_CELLS, len(points) // 10), 2 * m), rng, iterations=5)
    cells = nearest(points * metric, centers)
    member = sparse.csr_array((1 / np.bincount(cells)[cells], (cells, np.arange(len(cells)))))
    labels = map_frames(data, partial(_cells, chart, metric, centers), ["cell"], label="Assigning frames")
    n_regions = int(np.clip(data.n_pairs(lag) // 200, 1, _REGIONS))
    regions = nearest(centers, kmeans(centers, n_regions, rng))
    moments = total(
        member[:, i : i + 2000] @ monomials(points[i : i + 2000]).T for i in range(0, len(points), 2000)
    )
    return _connected(Survey(data, labels, chart, metric, centers, moments, regions, _blur(points)), lag)


def _connected(whole: Survey, lag: int) -> Survey:
    """Without the regions that the data does not go both to and from. Their populations are unknown."""
    member = np.eye(whole.regions.max() + 1)[whole.regions]
    counts = member.T @ whole.counts(lag) @ member
    inside = np.isin(whole.regions, largest_connected(sparse.csr_array(counts)))
    if inside.all():
        return whole
    stretches = []
    for run, labels in enumerate(whole.labels):
        kept = inside[labels[:, 0]]
        edges = [0, *(np.flatnonzero(np.diff(kept)) + 1).tolist(), len(kept)]
        stretches += [(run, a, b) for a, b in pairwise(edges) if kept[a] and b - a > lag]
    if not stretches:
        raise InputError("No state is stayed in or returned to, so there are no kinetics. Use longer runs.")
    data, cells = (
        each.replace(
            runs=[each.runs[run].cut(a, b) for run, a, b in stretches],
            weights=each.weights and [each.weights[run][a:b] for run, a, b in stretches],
        )
        for each in (whole.data, whole.labels)
    )
    return replace(whole, data=data, labels=cells, dropped_share=1 - data.n_frames / whole.data.n_frames)


def _unwrapping(data: Trajectories, frames: Array) -> Chart:
    """Cut each periodic column open where the data is thinnest.

    A step across the cut is a transition between the Gaussians at its two ends,
    which F allows like any other.
    """
    chart = Chart.of(data)
    cuts = []
    for column, low, period in zip(chart.periodic, chart.low, chart.period, strict=True):
        histogram = np.histogram((frames[:, column] - low) % period, 72, (0, period))[0]
        apart = np.abs((np.arange(72)[:, None] - np.arange(72) + 36) % 72 - 36)
        # The kernel's long tail finds the middle of a gap.
        cuts.append(low + period * ((np.exp(-apart / 1.5) @ histogram).argmin() + 0.5) / 72)
    return replace(chart, cuts=np.array(cuts))


def _blur(points: Array) -> Array:
    """The variance of rounding in each standardised coordinate whose values repeat; otherwise 0."""
    blur = np.zeros(points.shape[1])
    for column, values in enumerate(points.T):
        levels, repeats = np.unique(values, return_counts=True)
        if repeats.max() > max(3, 0.005 * len(values)) or 2 * len(levels) < len(values):
            step = np.median(np.diff(levels)) if len(levels) > 1 else 1.0
            # The floor is for a value that repeats among unrounded ones, as when a detector saturates.
            blur[column] = np.clip(step**2 / 12, 1e-4 * (repeats.max() > 0.005 * len(values)), 0.01)
    return blur


def _cells(chart: Chart, metric: Array, centers: Array, frames: Array) -> Array:
    return nearest(chart(frames) * metric, centers).astype(np.int16)[:, None]
