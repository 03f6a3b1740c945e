"""Variational scores of slow components, on data that did not train them."""

from collections.abc import Sequence

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.passes import total
from slowmodes.tica.moments import Moments
from slowmodes.tica.solver import slow_components, whitener

_MOST_DOUBT = 0.05
SPARE = 2  # components trained beyond those scored, since close eigenvalues change places between folds


def variational_score(test: Moments, method: str = "gmrq") -> float:
    """Score components by their moments on test data.

    "gmrq" is tr[(VᵀCV)(VᵀΣV)⁻¹], and "vamp2" the sum of the squared eigenvalues of that matrix. "rates" is
    −Σ log(1 − λ), in which 0.01 is 1% of any one timescale, however slow. A component that does not vary in
    the test data, as when its state is absent, scores 0.
    """
    rates = decay_rates(test)
    if method == "rates":
        return float(-np.log(rates).sum())
    return float(np.sum(1 - rates if method == "gmrq" else (1 - rates) ** 2))


def decay_rates(test: Moments) -> Array:
    """1 − λ, slowest first. None counts as less than that of one step among all the pairs."""
    white = whitener(test.covariance)
    return np.maximum(np.linalg.eigvalsh(white.T @ test.decay @ white), 1 / test.divisor)


def splits(folds: Sequence[Moments]) -> list[tuple[Moments, Moments]]:
    """(training, test) moments. The rest is summed, not subtracted, so a column absent there is exactly 0."""
    return [(total([*folds[:i], *folds[i + 1 :]]), test) for i, test in enumerate(folds)]


def fold_scores(folds: Sequence[Moments], n: int | None, method: str = "gmrq") -> Array:
    """For each fold, the score of the `n` linear components that were fitted to all the others."""
    return np.array(
        [
            variational_score(test.project(slow_components(train, n)[1]), method)
            for train, test in splits(folds)
        ]
    )


def out_of_fold(reference: Array, trained: Array, train: Moments, test: Moments) -> Moments:
    """The test moments of the `reference` components, as well as the `trained` ones can mimic them."""
    loadings = trained.T @ train.covariance
    vectors = trained @ np.linalg.lstsq(loadings @ trained, loadings @ reference)[0]
    return test.project(vectors).about(train.mean @ vectors)


def pooled_score(parts: Sequence[Moments], method: str = "gmrq") -> Array:
    """The score of all `out_of_fold` moments together, as jackknife values whose mean it is.

    A mean of the folds' own scores is ruled by folds that lack a rare state, where its component is mere
    noise. Pooled, such a fold adds next to nothing. An excursion that only one fold has is still found
    out, since no fit without that fold can mimic it.
    """
    without = np.array([variational_score(rest, method) for rest, _ in splits(parts)])
    return variational_score(total(parts), method) + (len(parts) - 1) * (without.mean() - without)


def linear_out_of_fold(folds: Sequence[Moments], n: int, noise: float = 0.0) -> list[Moments]:
    """`out_of_fold` moments of the `n` slowest linear combinations.

    Training adds white noise with the sum of squares `noise` to each column. Without it, a membership that
    is 1e-30 outside one fold would be scaled up to unit variance, and swamp that fold's test.
    """
    reference = slow_components(total(folds).noisier(noise), n)[1]
    trained = [(train.noisier(noise), test) for train, test in splits(folds)]
    return [out_of_fold(reference, slow_components(fit, n + SPARE)[1], fit, test) for fit, test in trained]


def simplest_adequate(scores: Sequence[Array], slack: float) -> int:
    """The first candidate that scores within `slack`, plus one standard error, of the best.

    Candidates come simplest first, each with a value for every fold. The error is that of the paired
    difference, since folds differ from one another far more than candidates do. It is capped,
    or one process with few events would excuse a poor fit of all the others.
    """
    best = max(scores, key=np.mean)
    gaps = (best - score for score in scores)
    return next(
        i for i, gap in enumerate(gaps) if gap.mean() <= slack + min(standard_error(gap), _MOST_DOUBT)
    )


def standard_error(values: Array) -> float:
    return float(values.std(ddof=1) / np.sqrt(len(values)))
