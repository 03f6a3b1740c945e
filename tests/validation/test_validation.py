import numpy as np
import pytest
from samples import ESTIMATORS, FLIP, THREE, TIMESCALE, autoregressive, chain, three_wells, two_wells

import slowmodes as sm
from slowmodes.data.folds import divide


def test_a_markovian_scan_is_level(make):
    data = sm.Trajectories(two_wells(30_000), dt="2 ps")
    scan = sm.implied_timescales(make(), data, [10, "40 ps"], n_replicates=40)
    assert (scan.lags.tolist(), scan.lag_times.tolist(), scan.time_unit) == ([10, 20], [20, 40], "ps")
    np.testing.assert_allclose(scan.timescales[:, 0], 2 * TIMESCALE, rtol=0.15)
    assert (
        (scan.intervals[:, 0, 0] < scan.timescales[:, 0]) & (scan.timescales[:, 0] < scan.intervals[:, 0, 1])
    ).all()


@pytest.mark.parametrize("name", ["gmtm", "msm"])
def test_chapman_kolmogorov_passes_on_markovian_data(name):
    frames = three_wells()[0]
    test = sm.chapman_kolmogorov(ESTIMATORS[name](2).fit(frames), frames, 3)
    assert test.passed
    np.testing.assert_allclose(
        test.predicted[-1], np.linalg.matrix_power(THREE, int(test.times[-1])), atol=0.08
    )


@pytest.mark.parametrize("name", ["gmtm", "msm"])
def test_chapman_kolmogorov_fails_where_a_slow_coordinate_is_hidden(name):
    # Each visible well is two states: one that is soon left, and a trap.
    matrix = [[0.89, 0.01, 0.1, 0], [0.005, 0.995, 0, 0], [0.1, 0, 0.89, 0.01], [0, 0, 0.005, 0.995]]
    frames = chain(matrix, 50_000) // 2 + np.random.default_rng(0).normal(0, 0.1, 50_000)
    test = sm.chapman_kolmogorov(ESTIMATORS[name]().fit(frames), frames, 2)
    assert not test.passed


def test_the_data_as_it_is_gives_back_the_model(make):
    data = sm.Trajectories(three_wells()[0])
    fitted = make(2).fit(data)
    replicate = fitted.resampler(data, divide(data.lengths, 2, 10))(np.ones(10))
    np.testing.assert_allclose(replicate.timescales[:2], fitted.timescales_[:2], rtol=1e-3)


@pytest.mark.parametrize("n_runs", [1, 40])
def test_the_bootstrap_has_the_spread_of_the_events(make, n_runs):
    runs = np.split(two_wells(20_000), n_runs)
    fitted = make(3).fit(runs)
    samples = np.log(sm.bootstrap(fitted, runs, 100).timescales[:, 0] / fitted.timescales_[0])
    assert samples.std() == pytest.approx((FLIP * 20_000) ** -0.5, rel=0.35)
    assert abs(samples.mean()) < samples.std() / 2


def test_a_gmtms_bootstrap_sees_relaxation_without_barriers():
    frames = autoregressive(20_000, [0.8])
    fitted = sm.GMTM(1, 6).fit(frames)
    error = np.sqrt((1 - 0.8**2) / 20_000) / (0.8 * -np.log(0.8))
    assert np.log(sm.bootstrap(fitted, frames).timescales[:, 0]).std() == pytest.approx(error, rel=0.3)


@pytest.mark.parametrize("name", ["gmtm", "msm"])
def test_replicates_that_lose_a_state_are_counted(name):
    runs = [two_wells(500, seed) for seed in range(25)]
    runs[3][200:300, 1] += 3  # one visit, in one run
    fitted = ESTIMATORS[name]().fit(runs)
    replicates, states = sm.bootstrap(fitted, runs), fitted.model_.metastable_states(3)
    np.testing.assert_allclose(replicates.lost(states), [0, 0, 1 / np.e], atol=0.09)
    assert replicates.lost_share == replicates.lost(states)[2]
    assert np.isnan(replicates.interval(replicates.mfpt(states))[0, 2]).all()


def test_too_little_data_for_a_bootstrap():
    with pytest.raises(sm.InputError, match="needs 5 runs"):
        sm.bootstrap(sm.TICA(10).fit(frames := two_wells(200)), frames)


@pytest.mark.parametrize("block", [None, 7])
def test_events_by_hand(block):
    runs = [np.repeat([0, 1, 0, 1, 2, 1, 0], 20), np.repeat([2, 1], 20)]
    model = sm.MSMModel.from_transition_matrix(THREE)
    with sm.options(block_frames=block):
        assert sm.passages(model.metastable_states(3), runs).tolist() == [[0, 2, 1], [2, 0, 1], [1, 2, 0]]


def test_round_trips_are_the_hops_in_the_rarer_direction(make):
    frames = two_wells()
    hops = np.diff(np.sign(frames[:, 0]))
    assert sm.round_trips(make().fit(frames), frames)[0] == min(sum(hops > 0), sum(hops < 0))
