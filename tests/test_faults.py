"""Faults that users of other tools have hit, for each estimator that they can touch."""

import numpy as np
import pytest
from samples import ESTIMATORS, FLIP, TIMESCALE, autoregressive, codes, three_wells, two_wells

import slowmodes as sm

X = two_wells()


def slowest(estimator, data):
    return estimator.fit(data).timescales_[0]


def test_the_clean_data_gives_its_counted_timescale(make):
    flips = np.mean(np.diff(X[:, 0] > 0))
    assert flips == pytest.approx(FLIP, rel=0.25)
    assert slowest(make(10), X) == pytest.approx(-1 / np.log(1 - 2 * flips), rel=0.12)


def test_array_file_and_blocks_shorter_than_the_lag_agree(make, tmp_path):
    np.save(tmp_path / "x.npy", X)
    np.savetxt(tmp_path / "x.txt", X)
    expected = slowest(make(10), X)
    for source in (
        sm.read(tmp_path / "x.npy"),
        sm.read(tmp_path / "x.txt"),
        np.load(tmp_path / "x.npy", "r"),
    ):
        assert slowest(make(10), source) == pytest.approx(expected, rel=1e-6)
    short = X[:600]
    with sm.options(block_frames=7):
        cut = slowest(make(10), short)
    assert cut == pytest.approx(slowest(make(10), short), rel=1e-4)


def test_runs_in_different_wells_are_not_joined(make):
    rng = np.random.default_rng(0)
    runs = [rng.normal(centre, 0.1, (2000, 2)) for centre in (-1, 1)]
    with pytest.warns(sm.SlowmodesWarning, match="never meet|both to and from"):
        fitted = make().fit(runs)
    assert "disconnected" in codes(fitted)


def test_a_short_run_is_left_out_and_counted(make):
    rng = np.random.default_rng(0)
    short, longer = rng.normal(size=(8, 1)), np.tile(rng.normal(size=(2, 1)), (8, 1))
    fitted = make(10).fit([short, longer])
    assert any(
        note.code == "short_runs" and "1 run(s) with 8 frames" in note.message for note in fitted.notes_
    )
    np.testing.assert_allclose(fitted.eigenvalues_, make(10).fit(longer).eigenvalues_)


def test_a_lag_as_long_as_the_run_is_an_error(make):
    with pytest.raises(sm.InputError, match="leaves no pair"):
        make(100).fit(X[:100])


def test_nine_frames_of_ten_features_mean_nothing(make):
    with pytest.warns(sm.SlowmodesWarning, match="means nothing"):
        fitted = make().fit(np.random.default_rng(0).normal(size=(9, 10)))
    assert (fitted.eigenvalues_ <= 1).all()


def test_constant_and_duplicated_columns_are_ignored(make):
    padded = np.column_stack([X, np.full(len(X), 3.7), X[:, 0]])
    assert slowest(make(5), padded) == pytest.approx(slowest(make(5), X), rel=1e-3)


def test_all_zeros_is_an_error(make):
    with pytest.raises(sm.InputError, match="constant"):
        make().fit(np.zeros((500, 3)))


@pytest.mark.parametrize("changed", [X * [1e-6, 1], X * [1, 1e-6], X + np.array([1e6, 0])])
def test_units_and_origins_do_not_matter(make, changed):
    assert slowest(make(5), changed) == pytest.approx(slowest(make(5), X), rel=1e-3)


def test_float32_far_from_the_origin_is_as_float64(make):
    frames = (1000 + 0.05 * two_wells(1_000_000)).astype(np.float32)
    found = slowest(make(10), frames)
    assert found == pytest.approx(slowest(make(10), frames.astype(float)), rel=1e-6)
    assert found == pytest.approx(TIMESCALE, rel=0.08)


def test_a_nan_is_named(make, tmp_path):
    bad = X.copy()
    bad[7321, 1] = np.nan
    for name, frames in (("a", X), ("b", bad)):
        np.savetxt(tmp_path / f"{name}.csv", frames, delimiter=",", header="x,y", comments="")
    with pytest.raises(sm.InputError, match=r"b\.csv, frame 7321, column y"):
        make().fit(sm.read(tmp_path / "*.csv"))


def test_a_stride_keeps_the_physical_timescale(make):
    frames = two_wells(40_000)
    every, fifth = (slowest(make("20 ps"), sm.read(frames, dt="2 ps", stride=stride)) for stride in (1, 5))
    assert fifth == pytest.approx(every, rel=0.04)
    assert every == pytest.approx(2 * TIMESCALE, rel=0.15)
    with pytest.raises(sm.InputError, match="nearest valid values are 10 ps and 20 ps"):
        make("14 ps").fit(sm.read(frames, dt="2 ps", stride=5))


def test_a_negative_eigenvalue_comes_last_and_has_no_timescale(make):
    rng = np.random.default_rng(0)
    signs = np.cumsum(rng.random((20_000, 2)) < [0.95, 0.25], axis=0) % 2  # eigenvalues −0.9 and +0.5
    fitted = make().fit(signs + rng.normal(0, 0.02, signs.shape))
    assert fitted.eigenvalues_[0] == pytest.approx(0.5, abs=0.03)
    assert (np.diff(fitted.eigenvalues_) <= 0).all()
    np.testing.assert_array_equal(np.isnan(fitted.timescales_[fitted.eigenvalues_ < -0.01]), True)


@pytest.mark.parametrize(("half", "declared"), [(np.pi, {0: "radians"}), (np.pi, None), (180, None)])
def test_one_well_on_the_seam_has_no_slow_process(make, half, declared):
    angles = (0.1 * autoregressive(8000, [0.3]) % 2 - 1) * half
    fitted = make(5).fit(sm.Trajectories(angles, periodic=declared))
    assert "no_slow_process" in codes(fitted)
    assert np.ptp(fitted.transform(np.array([half, -half]))[:, 0]) < 1e-6


def test_periodic_wells_do_not_depend_on_where_the_seam_is(make):
    each = [
        sm.Trajectories((X[:, :1] + turn) % (2 * np.pi) - np.pi, periodic={0: "radians"}) for turn in (1, 3)
    ]
    assert slowest(make(5), each[0]) == pytest.approx(slowest(make(5), each[1]), rel=0.02)


def test_labels_keep_their_numbers():
    labels = np.append(np.random.default_rng(0).choice([0, 1, 3], 300).repeat(10), [2, 2])
    model = sm.MSM(1).fit_labels(labels).model_
    assert (model.dropped.tolist(), model.dropped_share) == ([2], 3 / 6002)
    np.testing.assert_allclose(model.populations, np.bincount(labels[:-2]) / 3000, atol=0.01)
    states = model.metastable_states(3)
    assert sorted(np.concatenate(states.sets)) == [0, 1, 3]
    assigned, weights = states.assign(labels), model.weights(labels)
    assert (len(assigned), assigned[-2:].tolist(), weights[-2:].tolist()) == (3002, [-1, -1], [0, 0])
    for state, frames in enumerate(sm.state_frames(states, labels)):
        assert {labels[frame] for _, frame in frames} == set(states.sets[state])
    assert np.isnan(model.committor([0], [3])[2])


@pytest.mark.parametrize("name", ["gmtm", "msm"])
def test_one_crossing_gives_no_rate(name):
    frames = np.random.default_rng(0).normal(0, 0.15, (6000, 2))
    frames[2500:, 0] += 2
    fitted = ESTIMATORS[name]().fit(frames)
    assert "disconnected" in codes(fitted)
    assert not fitted.timescales_[0] > 1


@pytest.mark.parametrize("name", ["gmtm", "msm"])
def test_eight_states_of_three_wells_are_never_empty(name):
    model = ESTIMATORS[name]().fit(three_wells()[0]).model_
    with pytest.warns(sm.SlowmodesWarning, match="states"):
        states = model.metastable_states(8)
    assert codes(states) == {"too_many_states"}
    assert (states.populations > 0).all()


def test_a_random_walk_is_called_one(make):
    walk = np.random.default_rng(0).normal(size=(4000, 30)).cumsum(axis=0)
    assert "random_walk" in codes(make(5).fit(walk))


def test_too_many_features_are_refused_with_the_memory(make):
    with pytest.raises(sm.InputError, match=r"100,000 .* GB of memory; the limit is"):
        make().fit(np.broadcast_to(np.float32(1), (50, 100_000)))


@pytest.mark.parametrize(
    ("estimator", "what"),
    [
        (sm.GMTM(1, 10_000), "Gaussians"),
        (sm.KernelTICA(max_rank=100_000), "landmarks"),
        (sm.KernelTICA(solver="dense"), "dense kernel"),
        (sm.MSM(1, 10**7), "microstates"),
    ],
)
def test_other_limits(estimator, what):
    with pytest.raises(sm.InputError, match=f"{what}.* GB"):
        estimator.fit(X)


@pytest.mark.parametrize("step", [0.1, 0.5, 2.0])
def test_no_gaussian_collapses_onto_rounded_values(step):
    fitted = sm.GMTM(1, 8).fit(np.round(X[:, 0] / step + 0.5) * step)
    assert np.sqrt(fitted.model_.covariances.min()) > min(step, 0.3) / 4
    assert fitted.timescales_[0] == pytest.approx(slowest(sm.MSM(1, None), X[:, 0] > 0), rel=0.1)


def test_only_a_jump_within_a_run_marks_an_angle():
    runs = [np.full(5, 3.1), np.full(5, -3.1)] * 50
    assert sm.Trajectories(runs).periodic == {}
    assert sm.Trajectories([*runs, np.array([3.1, -3.1])]).periodic == {"x0": (-np.pi, np.pi)}
