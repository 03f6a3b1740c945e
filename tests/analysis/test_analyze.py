"""With no settings, the analysis finds what is there and refuses to invent what is not."""

import warnings

import numpy as np
import pytest
from samples import THREE_POPULATIONS, autoregressive, codes, off_equilibrium, three_wells, two_wells

import slowmodes as sm

REFERENCE = [8800, 6070, 4200, 2480]


def test_the_pentapeptide_with_no_settings(pentapeptide):
    result = sm.analyze(pentapeptide, replicates=20)
    np.testing.assert_allclose(result.timescales, REFERENCE, rtol=0.2)
    assert len(result.states) == 5
    assert sm.round_trips(result.estimators["msm"], result.tics)[0] == 6
    assert [note.message[:9] for note in result.warnings if note.code != "models_disagree"] == ["Process 1"]


@pytest.mark.parametrize("model", ["gmtm", "msm"])
def test_the_pentapeptides_published_values(pentapeptide, model):
    result = sm.analyze(pentapeptide, "0.5 ns", components=4, states=5, model=model)
    np.testing.assert_allclose(result.timescales, REFERENCE, rtol=0.08)
    np.testing.assert_allclose(result.populations, [0.940, 0.021, 0.021, 0.014, 0.004], atol=0.004)
    assert result.estimates.exit_times[4] == pytest.approx(9000, abs=1900)
    assert result.estimates.entry_times[4] == pytest.approx(2_496_000, abs=470_000)
    np.testing.assert_allclose(result.intervals[0], [5400, 13_800], rtol=0.2)


@pytest.mark.parametrize(
    ("name", "n_states"),
    [("ornstein-uhlenbeck", 1), ("double-well", 2), ("four-wells", 4), ("muller-brown", None)],
)
def test_exact_systems(name, n_states):
    system = sm.systems.ALL[name]
    data = system.simulate(50_000)
    result = sm.analyze(data, replicates=20)
    fine = sm.MSM(round(system.exact(1).timescales[0] / 8 / data.dt), 200).fit(data)
    assert result.timescales[0] == pytest.approx(fine.timescales_[0], rel=0.1)
    assert n_states in (None, len(result.states))
    assert "not_markovian" not in codes(result)


def test_a_colvar_with_three_wells(shared):
    assert len(sm.analyze(sm.read(shared / "muller_brown_colvar" / "COLVAR", columns="p.x,p.y")).states) == 3


def test_a_timescale_that_keeps_rising_is_a_lower_bound(shared):
    result = sm.analyze(sm.read(shared / "asp7" / "asp7.xtc", top=shared / "asp7" / "asp7.pdb"), model="msm")
    assert "not_markovian" in codes(result)
    assert result.summary()["intervals"][0][1] is None
    assert "at least" in repr(result)


@pytest.mark.parametrize(("stop", "bridge"), [(None, 0), (None, 200), (7000, 0)])
def test_one_slow_event_claims_no_rate(stop, bridge):
    frames = autoregressive(10_000, [0.5, 0.5]) * 0.3
    frames[4000:stop, 0] += 3
    frames[4000 : 4000 + bridge, 0] -= np.linspace(3, 0, bridge)
    result = sm.analyze(frames)
    assert "undersampled" in codes(result)
    assert "no_slow_process" not in codes(result)
    assert not np.nan_to_num(result.mfpt).any()
    assert not any((times > 50).any() for times in (result.timescales, *result.compared.values()))


def test_white_noise_has_no_slow_process():
    result = sm.analyze(np.random.default_rng(0).normal(size=(5000, 6)))
    summary = result.summary()
    assert (summary["timescales"], summary["mfpt"], codes(result)) == ([], [[0]], {"no_slow_process"})


def test_one_well_on_the_seam_is_one_state():
    result = sm.analyze((0.1 * autoregressive(8000, [0.9]) % 2 - 1) * 180)
    assert len(result.states) == 1
    energy = result.landscape.free_energy
    assert (result.landscape.edges[0][[0, -1]].tolist(), energy[[0, -1]].max() < 0.3) == ([-180, 180], True)


def test_a_random_walk_has_no_states():
    result = sm.analyze(np.random.default_rng(0).normal(size=(4000, 30)).cumsum(axis=0))
    assert {"random_walk", "undersampled"} <= codes(result)
    assert len(result.states) == 1
    assert np.isnan(result.timescales[:1]).all()


def test_starts_far_from_equilibrium_are_corrected():
    result, exact = sm.analyze(off_equilibrium(), replicates=20), sm.systems.four_wells.exact()
    assert "reweighted" in codes(result)
    for times in (result.timescales, result.compared["kernel_tica"]):
        np.testing.assert_allclose(times[:3], exact.timescales, rtol=0.08)
    [edges], weights = result.landscape.edges, np.nan_to_num(np.exp(-result.landscape.free_energy))
    assert weights[edges[1:] <= 0].sum() / weights.sum() == pytest.approx(
        exact.populations[exact.axes[0] < 0].sum(), abs=0.04
    )


@pytest.fixture(scope="module")
def wells():
    frames, labels = three_wells()
    noise = np.random.default_rng(5).normal(size=(len(frames), 3))
    return sm.analyze(
        sm.Trajectories(np.split(np.hstack([noise, frames]), 4), names="abcxy")
    ), labels.reshape(4, -1)


def test_states_frames_and_features(wells):
    result, labels = wells
    low, high = result.estimates.population_intervals.T
    assert ((low - 0.02 < THREE_POPULATIONS) & (high + 0.02 > THREE_POPULATIONS)).all()
    assert np.mean(np.array(list(result.labels))[..., 0] == labels) > 0.999
    assert [result.contrast.names[column] for column in result.contrast.leading(2)] == ["x", "y"]
    assert (result.model, set(result.compared)) == ("gmtm", {"tica", "kernel_tica", "gmtm", "msm"})
    assert "Mean first passage times" in result._repr_html_()


def test_restarts_favour_the_least_sampled_state(wells):
    result, labels = wells
    frames = result.restart_frames(30)
    shares = 1 / np.bincount(labels.ravel())
    np.testing.assert_allclose(
        np.bincount([labels[frame] for frame in frames]), 30 * shares / shares.sum(), atol=2
    )
    assert len(set(frames)) == 30


def test_every_choice_can_be_overridden():
    given = {
        "tica_lag": 2,
        "components": 1,
        "microstates": 9,
        "lag": 3,
        "states": 2,
        "gaussians": 3,
        "model": "gmtm",
    }
    result = sm.analyze(two_wells(), **given)
    assert {c.setting: (c.value.split()[0].lower(), c.reason) for c in result.choices} == {
        name: (str(value), "As given.") for name, value in given.items()
    }
    assert (result.headline.n_gaussians, result.lag, result.tics.n_columns) == (3, 3, 1)


@pytest.mark.parametrize("n_frames", [3, 12, 60])
def test_hardly_any_data_gives_a_doubt_or_an_error(n_frames):
    try:
        result = sm.analyze(np.random.default_rng(n_frames).normal(size=(n_frames, 3)))
    except sm.InputError as error:
        assert "longer runs" in str(error)
    else:
        assert codes(result) & {"too_few_frames", "no_slow_process", "undersampled", "disconnected"}


def test_torsions_rank_above_distances_on_the_pentapeptide(shared):
    folder = shared / "pentapeptide"
    ranking = sm.rank_features(folder / "*-0?-500ns*.xtc", top=next(folder.glob("*.pdb")))
    scores = {row.features: row.score for row in ranking.rows}
    assert scores["backbone"] > scores["ca-distances"] + 0.3
    assert list(scores.values()) == sorted(scores.values(), reverse=True)


def test_stubs_of_crashed_runs_change_no_choice():
    rng = np.random.default_rng(0)
    x = np.cumsum(rng.random(60_000) < 0.005) % 2 + 0.25 * rng.normal(size=60_000)
    with warnings.catch_warnings(action="ignore"):
        alone, stubs = (sm.analyze(runs, model="msm") for runs in ([x], [x, x[:5], x[100:105]]))
    assert stubs.lag == alone.lag > 4
    assert stubs.timescales[0] == pytest.approx(alone.timescales[0], rel=0.03)
