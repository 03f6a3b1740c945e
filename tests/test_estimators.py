"""What all four estimators promise: scikit-learn's protocol, and results that depend only on the data."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import ESTIMATORS, autoregressive, three_wells, two_wells
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import slowmodes as sm

RUNS = np.split(three_wells(9000)[0], [2000, 5500])


def test_transform_returns_the_kind_it_was_given(make):
    data = sm.Trajectories(RUNS, dt="10 ps")
    fitted = make("20 ps", n_components=2).fit(data)
    one, several, whole = (fitted.transform(x) for x in (RUNS[1], RUNS, data))
    assert (type(one), type(several), whole.lengths, whole.dt) == (np.ndarray, list, data.lengths, 10)
    np.testing.assert_allclose(several[1], one, atol=1e-12)
    np.testing.assert_allclose(whole[1], one, atol=1e-12)
    np.testing.assert_allclose(np.concatenate(several).var(axis=0), 1, atol=0.1)
    assert (fitted.time_unit_, fitted.model_.lag, whole.origin(2, 7)) == ("ps", 2, ("run 2", 7))


def test_the_kinetic_map_scales_by_eigenvalue(make):
    plain, scaled = (make(n_components=2, kinetic_map=flag).fit(RUNS) for flag in (False, True))
    np.testing.assert_allclose(scaled.transform(RUNS[0]), plain.transform(RUNS[0]) * plain.eigenvalues_)


def test_clone_pipeline_and_pickle(make):
    pipeline = make_pipeline(sm.TICA(2, 2), make(2)).fit(RUNS)
    again = clone(pipeline)
    with pytest.raises(NotFittedError):
        again[-1].transform(RUNS)
    np.testing.assert_array_equal(
        again.fit(RUNS)[-1].timescales_, pickle.loads(pickle.dumps(pipeline))[-1].timescales_
    )


def test_grid_search_on_blocks_of_one_run():
    blocks = sm.Trajectories(three_wells()[0]).blocks(6)
    search = GridSearchCV(sm.MSM(2, n_components=2), {"n_microstates": [2, 12]}, cv=3).fit(blocks)
    assert search.best_params_ == {"n_microstates": 12}


def test_models_are_frozen(make):
    model = make().fit(RUNS).model_
    with pytest.raises(AttributeError):
        model.lag = 3
    with pytest.raises(ValueError, match="read-only"):
        model.chart.periodic[:] = 0
    assert type(model).__name__ in model._repr_html_()


def test_many_lags_are_as_separate_fits(make):
    for lag, fitted in zip([1, 4, 16], make().fit_lags(RUNS, [1, 4, 16]), strict=True):
        assert fitted.timescales_[0] == pytest.approx(make(lag).fit(RUNS).timescales_[0], rel=0.02)


def test_columns_are_matched_by_name(make):
    fitted = make().fit(sm.Trajectories(RUNS, names=["a", "b"]))
    swapped = sm.Trajectories(RUNS[0][:, ::-1], names=["b", "a"])
    np.testing.assert_allclose(fitted.transform(swapped)[0], fitted.transform(RUNS[0]), atol=1e-12)
    with pytest.raises(sm.InputError, match="fitted to 2 column"):
        fitted.transform(np.ones((5, 3)))


def test_intermediate_results_may_go_to_disk(make):
    expected = make().fit(RUNS)
    with sm.options(memory=1000):
        fitted = make().fit(RUNS)
        values = fitted.transform(sm.Trajectories(RUNS))
    np.testing.assert_allclose(values[2], expected.transform(RUNS[2]), atol=1e-6)


@pytest.mark.parametrize("name", ESTIMATORS)
@settings(max_examples=5)
@given(st.integers(50, 4000), st.integers(1, 3), st.permutations(range(3)), st.permutations(range(2)))
def test_blocks_threads_and_order_change_nothing(name, block, threads, runs, columns):
    expected = ESTIMATORS[name](3).fit(RUNS).timescales_[:2]
    with sm.options(block_frames=block, threads=threads):
        np.testing.assert_allclose(ESTIMATORS[name](3).fit(RUNS).timescales_[:2], expected, rtol=1e-5)
    shuffled = ESTIMATORS[name](3).fit([RUNS[i][:, columns] for i in runs]).timescales_[:2]
    np.testing.assert_allclose(shuffled, expected, rtol=1e-9 if name == "tica" else 0.02)  # the random start


def test_weights_count_as_copies_of_a_run():
    runs = [autoregressive(500, [0.9, 0.5], seed) for seed in range(2)]
    weights = [np.full(500, 2.0), np.ones(500)]
    for estimator in (sm.TICA(2), sm.KernelTICA(2, 2, sigma=2, eta=0, landmarks=runs[0][:15])):
        weighted = clone(estimator).fit(runs, weights=weights)
        np.testing.assert_allclose(
            weighted.eigenvalues_, estimator.fit([runs[0], *runs]).eigenvalues_, atol=1e-8
        )


@pytest.mark.parametrize("lag", [0, -1, 1.5, "5", "fast", "1 ns", None])
def test_a_bad_lag_is_an_error(make, lag):
    with pytest.raises(sm.InputError, match="lag"):
        make(lag).fit(two_wells(100))
