import warnings

import numpy as np
import pytest
from deeptime.covariance import KoopmanWeightingEstimator
from deeptime.decomposition import TICA, VAMP
from hypothesis import given
from hypothesis import strategies as st
from samples import autoregressive, off_equilibrium
from scipy import linalg

import slowmodes as sm

MIXING = np.random.default_rng(1).normal(size=(4, 4))
RUNS = [autoregressive(n, [0.98, 0.9, 0.6, 0], seed=n) @ MIXING + 5 for n in (3000, 700, 40)]


def literal(runs, lag):
    """Equations (6) to (8), with every pair written out."""
    x, y = np.concatenate([run[:-lag] for run in runs]), np.concatenate([run[lag:] for run in runs])
    mean = (x + y).mean(axis=0) / 2
    x, y = x - mean, y - mean
    return linalg.eigvalsh(x.T @ y + y.T @ x, x.T @ x + y.T @ y)[::-1]


@given(st.lists(st.integers(1, 60), max_size=6), st.integers(1, 25), st.integers(1, 70))
def test_any_runs_lag_and_blocks_give_the_literal_answer(lengths, lag, block):
    runs = [autoregressive(n, [0.9, 0.3], seed) for seed, n in enumerate([80, *lengths])]
    with sm.options(block_frames=block):
        found = sm.TICA(lag).fit(runs).eigenvalues_
    np.testing.assert_allclose(found, literal(runs, lag), atol=1e-10)


def test_it_equals_deeptime():
    ours, theirs = sm.TICA(5).fit(RUNS), TICA(lagtime=5, scaling=None, epsilon=1e-12).fit(RUNS).fetch_model()
    np.testing.assert_allclose(ours.eigenvalues_, np.sort(theirs.singular_values)[::-1], atol=1e-9)
    np.testing.assert_allclose(
        abs(ours.transform(RUNS[0])[:, :3]), abs(theirs.transform(RUNS[0])[:, :3]), atol=1e-7
    )


def test_the_pentapeptide(pentapeptide):
    fitted = sm.TICA("0.5 ns", 4).fit(pentapeptide)
    np.testing.assert_allclose(fitted.eigenvalues_, [0.87366, 0.83456, 0.77821, 0.65095], atol=1e-5)


def test_partial_fit_survives_saving_and_is_forgotten_by_fit(tmp_path):
    first, second, third = np.random.default_rng(0).normal(size=(3, 200, 3)).cumsum(axis=1) % 7
    with warnings.catch_warnings(action="ignore"):
        sm.save(sm.TICA(2).partial_fit(first).partial_fit(second), tmp_path / "model.npz")
        streamed = sm.load(tmp_path / "model.npz").partial_fit(third)
        np.testing.assert_allclose(streamed.eigenvalues_, sm.TICA(2).fit([first, second, third]).eigenvalues_)
        streamed.partial_fit(first).fit(second).partial_fit(third)
        np.testing.assert_allclose(streamed.eigenvalues_, sm.TICA(2).fit([second, third]).eigenvalues_)


def test_partial_fit_adds_runs():
    streamed = sm.TICA(5)
    for run in RUNS:
        streamed.partial_fit(run)
    np.testing.assert_allclose(streamed.eigenvalues_, literal(RUNS, 5), atol=1e-12)


def test_held_out_scores_are_those_of_separate_fits():
    runs = [autoregressive(800, [0.95, 0.7, 0], seed) for seed in range(5)]
    separate = [sm.TICA(2, 2).fit(runs[:k] + runs[k + 1 :]).score(runs[k]) for k in range(5)]
    np.testing.assert_allclose(sm.TICA(2, 2).held_out_scores(runs), separate, atol=1e-10)


def test_scores_on_the_training_data():
    fitted = sm.TICA(5, 2).fit(RUNS)
    assert fitted.score(RUNS) == pytest.approx(fitted.eigenvalues_.sum())
    assert fitted.score(RUNS, method="vamp2") == pytest.approx((fitted.eigenvalues_**2).sum())
    singular = VAMP(lagtime=5, epsilon=1e-12).fit(fitted.transform(RUNS)).fetch_model().singular_values
    assert fitted.score(RUNS, method="vamp") == pytest.approx((singular**2).sum())


def test_koopman_reweighting_equals_deeptime():
    runs = [np.hstack([x, x**2, np.sin(4 * x)]) for x in off_equilibrium(300)]
    weights = KoopmanWeightingEstimator(lagtime=2, epsilon=1e-12).fit(runs).fetch_model()
    theirs = TICA(lagtime=2, scaling=None, epsilon=1e-12).fit(runs, weights=weights).fetch_model()
    np.testing.assert_allclose(
        sm.TICA(2, reweight=True).fit(runs).eigenvalues_, theirs.singular_values, atol=1e-7
    )


def test_partial_fit_skips_a_stub_and_refuses_another_lag():
    run = np.random.default_rng(0).normal(size=(500, 2)).cumsum(axis=0) % 7
    with warnings.catch_warnings(action="ignore"):
        tica = sm.TICA(2).partial_fit(run)
    before = tica.eigenvalues_
    with pytest.warns(sm.SlowmodesWarning, match="Left out 1 run"):
        np.testing.assert_array_equal(tica.partial_fit(run[:2]).eigenvalues_, before)
    with pytest.raises(sm.InputError, match="lag of 2"):
        tica.set_params(lag=3).partial_fit(run)
