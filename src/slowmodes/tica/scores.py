"""Variational scores of slow components, on data that did not train them."""

from collections.abc import Sequence

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.passes import total
from slowmodes.tica.moments import Moments
from slowmodes.tica.solver import slow_components, whitener

SPARE = 2  # components trained beyond those scored, since close eigenvalues change places between folds


def variational_score(test: Moments, method: str = "gmrq") -> float:
    """Score components by their moments on test data.

    "gmrq" is tr[(VᵀCV)(VᵀΣV)⁻¹], and "vamp2" the sum of the squared eigenvalues of that matrix. A component
    that does not vary in the test data, as when its state is absent, scores 0.
    """
    white = whitener(test.covariance)
    eigenvalues = 1 - np.linalg.eigvalsh(white.T @ test.decay @ white)
    return float(np.sum(eigenvalues if method == "gmrq" else eigenvalues**2))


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
    """The test moments of the `reference` components, as well as components fitted without it can mimic them."""
    loadings = trained.T @ train.covariance
    vectors = trained @ np.linalg.lstsq(loadings @ trained, loadings @ reference)[0]
    return test.project(vectors).about(train.mean @ vectors)


def pooled_score(parts: Sequence[Moments]) -> Array:
    """The GMRQ of all `out_of_fold` moments together, as jackknife values whose mean it is.

    A mean of the folds' own scores is ruled by folds that lack a rare state, where its component is mere
    noise. Pooled, such a fold adds next to nothing. An excursion that only one fold has is still found
    out, since no fit without that fold can mimic it.
    """
    without = np.array([variational_score(rest) for rest, _ in splits(parts)])
    return variational_score(total(parts)) + (len(parts) - 1) * (without.mean() - without)


def pooled_linear_score(folds: Sequence[Moments], n: int) -> Array:
    """`pooled_score` of the `n` slowest linear combinations."""
    reference = slow_components(total(folds), n)[1]
    return pooled_score(
        [
            out_of_fold(reference, slow_components(train, n + SPARE)[1], train, test)
            for train, test in splits(folds)
        ]
    )


def simplest_adequate(scores: Sequence[Array], slack: float) -> int:
    """The first candidate that scores within `slack`, plus one standard error, of the best.

    Candidates come simplest first, each with a value for every fold. The error is that of the paired
    difference, since folds differ from one another far more than candidates do.
    """
    best = max(scores, key=np.mean)
    gaps = (best - score for score in scores)
    return next(i for i, gap in enumerate(gaps) if gap.mean() <= slack + standard_error(gap))


def standard_error(values: Array) -> float:
    return float(values.std(ddof=1) / np.sqrt(len(values)))
