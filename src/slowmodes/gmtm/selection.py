"""Choosing among starts and numbers of Gaussians by the held-out variational score of the memberships."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from slowmodes.arrays import Array
from slowmodes.data.chart import Chart
from slowmodes.data.folds import folds
from slowmodes.data.passes import total
from slowmodes.data.progress import track
from slowmodes.gmtm.fit import Convergence
from slowmodes.gmtm.flux import Parameters
from slowmodes.gmtm.likelihood import Likelihood
from slowmodes.gmtm.splitting import split
from slowmodes.gmtm.start import Survey
from slowmodes.gmtm.statistics import pair_pass
from slowmodes.kinetics.chain import Chain
from slowmodes.kinetics.counts import count_transitions, largest_connected
from slowmodes.kinetics.reversible import reversible_flux
from slowmodes.tica.moments import Moments, lagged_moments
from slowmodes.tica.scores import decay_rates, linear_out_of_fold, pooled_score, standard_error
from slowmodes.tica.solver import slow_components

Climb = partial[tuple[Parameters, Convergence]]  # `maximise`, with its settings

SIZES = (2, 4, 8, 16, 24, 32, 48)
_SLACK = 0.04  # scores and mismatches are relative errors of timescales
_PAIRS = 40_000  # in a stand-in
_NOISE = 0.1  # a tenth of a frame in each membership


@dataclass(frozen=True)
class Candidate:
    """
    scores: the held-out score of linear combinations of its memberships, as jackknife values.
    lead: how much slower than the cells' the worst process is, in the model or on held-out data.
    mismatch: the largest relative gap between the model's own slow rates and those of the combinations.
        The model's are no bound: with a Gaussian too few they overshoot.
    """

    at: Parameters
    ended: Convergence
    scores: Array
    lead: float
    mismatch: float

    @property
    def merit(self) -> float:
        return float(self.scores.mean()) - max(self.mismatch - _SLACK / 4, 0)


class Search:
    """Fits at one lag, judged on the `n` slowest processes that outlast it.

    slow, target, benchmark: the slow eigenvectors of the survey's cells, their held-out score, and the
        logs of their held-out rates.
    rates, bias: the logs of the cells' rates by maximum likelihood, and of those over the symmetrised ones.
    """

    def __init__(self, look: Survey, lag: int, n: int, typical: int, climb: Climb) -> None:
        self.look, self.lag, self.tried = look, lag, list[Candidate]()
        self.groups = folds(look.data.lengths, lag, 5)
        each = [
            part.toarray() for part in count_transitions(look.labels, lag, len(look.centers), self.groups)
        ]
        self.counts, parts = total(each), [_indicator_moments(counts) for counts in each]
        values, vectors = slow_components(total(parts).noisier(_NOISE), n)
        self.n = max(1, int((values > np.exp(-1)).sum()))
        self.slow = (vectors * values / np.sqrt(1.001 - values))[:, : self.n]
        scores, self.benchmark = self._held_out(parts)
        self.target, self.restrained = scores.mean(), climb.keywords["restraint"] > 0
        counts = sparse.csr_array(self.counts)
        unbiased = Chain(reversible_flux(counts, largest_connected(counts)), lag).spectrum(self.n)[0]
        self.rates = self._logs(1 - unbiased)
        self.bias = self.rates - self._logs(1 - values)
        self.thinned = look.data.n_pairs(lag) > 4 * _PAIRS
        if self.thinned:
            likelihood = Likelihood(look.stand_in(lag, _PAIRS, look.chart), look.blur)
        else:
            likelihood = Likelihood(pair_pass(look.data, lag, look.chart, typical), look.blur)
        self.climb = partial(climb, likelihood)

    def ladder(
        self, sizes: Sequence[int], n_starts: int, first: Parameters | None, rng: np.random.Generator
    ) -> Candidate:
        """Grow through `sizes` until the cells are matched, or more Gaussians stop helping."""
        rungs = [] if first is None else [self._try(first)]
        least = self.n if first is None else len(first.flux)
        larger = [m for m in sizes if m > least] or ([] if rungs else sizes[-1:])
        for m in track(larger, "Choosing the Gaussians"):
            if rungs:
                last = rungs[-1]
                # Such different bases agree where both have converged. A far lead shows only poor cells.
                if -_SLACK <= last.lead <= _SLACK and last.mismatch <= 0.75 * _SLACK:
                    return last
                behind = max(rung.scores.mean() for rung in rungs) < self.target - _SLACK
                if len(rungs) - 1 - _simplest(rungs) >= (1 if last.lead > _SLACK else 2 + behind):
                    break
            starts = [self.look.start(self.counts, m, rng) for _ in range(n_starts)]
            rung = self._try(self._most_promising(starts + [self._grown(c.at, m) for c in rungs[-1:]]))
            # The memberships are good but the model's own rates are off: its Gaussians may need to move.
            if self.restrained and rung.mismatch > _SLACK and rung.scores.mean() >= self.target - 5 * _SLACK:
                rung = max(rung, self._try(rung.at, restraint=0.0), key=lambda candidate: candidate.merit)
            rungs.append(rung)
        return rungs[_simplest(rungs)]

    def best_of(self, m: int, n_starts: int, first: Parameters | None, rng: np.random.Generator) -> Candidate:
        """m Gaussians, from `first` or from k-means starts. Every second start is smaller, and is grown."""
        starts = [] if first is None else [first]
        for attempt in range(n_starts if first is None else 0):
            sizes = sorted({m} if attempt % 2 == 0 else {(m + 1) // 2, (3 * m + 3) // 4, m})
            at = self.look.start(self.counts, sizes[0], rng)
            for size in sizes[1:]:
                at = self._grown(self.climb(at)[0], size)
            starts.append(at)
        return max(map(self._try, starts), key=lambda c: c.merit + _SLACK * (len(c.at.flux) == m))

    def table(self) -> dict[str, Array]:
        rows = [(len(c.at.flux), c.scores.mean(), standard_error(c.scores), c.mismatch) for c in self.tried]
        columns = map(np.array, zip(*rows, strict=True))
        return dict(zip(("n_gaussians", "score", "error", "mismatch"), columns, strict=True))

    def _held_out(self, parts: list[Moments]) -> tuple[Array, Array]:
        """The score as jackknife values, and log (1 − λ) of each process."""
        tested = linear_out_of_fold(parts, self.n, _NOISE)
        return pooled_score(tested, "rates"), self._logs(decay_rates(total(tested)))

    def _logs(self, rates: Array) -> Array:
        """Of the first n rates 1 − λ. A process that is missing has the rate 1."""
        return np.pad(np.log(np.maximum(rates, 1e-12)), (0, self.n))[: self.n]

    def _grown(self, at: Parameters, m: int) -> Parameters:
        return split(self.look, self.counts, self.slow, at, m)

    def _most_promising(self, starts: list[Parameters]) -> Parameters:
        return max(
            starts, key=lambda at: self._held_out(self._moments(at))[0].mean() if len(at.flux) > 1 else 0
        )

    def _moments(self, at: Parameters) -> list[Moments]:
        gamma = partial(_memberships, self.look.chart, at)
        return lagged_moments(self.look.data, [self.lag], gamma, at.populations, groups=self.groups)[0]

    def _try(self, start: Parameters, **changes: float) -> Candidate:
        at, ended = self.climb(start, **changes)
        own = self._logs(1 - at.spectrum()[0])
        scores, tested, mismatch = np.zeros(len(self.groups)), np.zeros(self.n), 0.0
        if len(at.flux) > 1:
            scores, tested = self._held_out(parts := self._moments(at))
            bounds = self._logs(1 - slow_components(total(parts).noisier(_NOISE), self.n)[0])
            # Off equilibrium, symmetrised moments are biased. The cells show by how much.
            mismatch = float(np.abs(own - self.bias - bounds).max())
        lead = min((self.benchmark - tested).min(), (self.rates - own).min())
        self.tried.append(Candidate(at, ended, scores, float(lead), mismatch))
        return self.tried[-1]


def _simplest(candidates: list[Candidate]) -> int:
    best = max(candidate.merit for candidate in candidates)
    return next(i for i, candidate in enumerate(candidates) if candidate.merit >= best - _SLACK / 2)


def _indicator_moments(counts: Array) -> Moments:
    sizes = counts.sum(axis=0) + counts.sum(axis=1)
    return Moments(sizes.sum(), sizes, np.diag(sizes), np.diag(sizes) - counts - counts.T)


def _memberships(chart: Chart, at: Parameters, frames: Array) -> Array:
    return at.evaluate(chart(frames))[0].T
