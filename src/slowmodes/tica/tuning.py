"""Choosing the kernel's width σ and the regulariser η by held-out score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.passes import total
from slowmodes.data.workers import run_here
from slowmodes.tica.moments import Moments
from slowmodes.tica.pivots import Basis
from slowmodes.tica.regularised import Regularised
from slowmodes.tica.scores import SPARE, out_of_fold, pooled_score, simplest_adequate, splits, standard_error

# √η / 2M, as a share of the features' total variance: directions with less variance than this are damped.
# It is relative because the effect of a fixed η falls as 1 / M².
_DAMPINGS = (1e-2, 1e-3, 1e-4, 1e-5, 1e-7)
_MOST_WIDTHS = 6
_SLACK = 0.01  # 1% of a timescale is not worth a more flexible model


@dataclass(frozen=True)
class Trial:
    """One basis, with its moments on each fold and its held-out scores (η, folds)."""

    basis: Basis
    shift: Array
    folds: list[Moments]
    etas: list[float]
    scores: Array

    @property
    def best(self) -> int:
        return simplest_adequate(list(self.scores), _SLACK / 4)


def try_etas(basis: Basis, shift: Array, folds: list[Moments], eta: float | None, n: int) -> Trial:
    """Score each η, or only the one given, on the first `n` components. No frame is read again."""
    whole, pairs = total(folds), splits(folds)
    worth_threads = len(shift) > 64
    problem, *parts = run_here(
        partial(Regularised, basis), [whole, *(train for train, _ in pairs)], worth_threads
    )
    etas = [float(damping * problem.w.sum()) ** 2 for damping in _DAMPINGS] if eta is None else [eta]

    def score(candidate: float) -> Array:
        reference, held_out = problem.solve(candidate, n)[2], []
        for part, (train, test) in zip(parts, pairs, strict=True):
            trained = part.solve(candidate * (train.weight / whole.weight) ** 2, n + SPARE)[2]
            held_out.append(out_of_fold(reference, trained, train, test))
        return pooled_score(held_out, "rates")

    return Trial(basis, shift, folds, etas, np.array(run_here(score, etas, worth_threads)))


def search_width(attempt: Callable[[float], Trial], widest: float) -> tuple[Trial, list[Trial]]:
    """Halve σ for as long as the held-out score gains. Returns the widest adequate trial, and all."""
    trials: list[Trial] = []
    for step in range(_MOST_WIDTHS):
        trials.append(attempt(widest / 2 ** (step + 1)))
        chosen = simplest_adequate([trial.scores[trial.best] for trial in trials], _SLACK)
        if chosen < step:
            break
    return trials[chosen], trials


def score_table(trials: Sequence[Trial]) -> dict[str, Array]:
    rows = [
        (trial.basis.kernel.sigma, eta, len(trial.basis.landmarks), row.mean(), standard_error(row))
        for trial in trials
        for eta, row in zip(trial.etas, trial.scores, strict=True)
    ]
    columns = zip(*rows, strict=True)
    return dict(zip(("sigma", "eta", "rank", "score", "error"), map(np.array, columns), strict=False))
