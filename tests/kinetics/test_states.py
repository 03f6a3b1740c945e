"""States, rates, pathways and observables, from either model."""

import numpy as np
import pytest
from deeptime.markov.msm import MarkovStateModel
from samples import ESTIMATORS, THREE, THREE_POPULATIONS, off_equilibrium, three_wells

import slowmodes as sm

FRAMES, LABELS = three_wells(60_000)
COUNTED = sm.MSM(1).fit_labels(LABELS).model_


@pytest.fixture(scope="module", params=["gmtm", "msm"])
def model(request):
    return ESTIMATORS[request.param]().fit(FRAMES).model_


def test_a_chain_of_three_by_hand():
    model = sm.MSMModel.from_transition_matrix(THREE)
    np.testing.assert_allclose(model.populations, THREE_POPULATIONS)
    assert model.passage_time([0], [1]) == pytest.approx(100)
    assert model.passage_time([0], [2]) == pytest.approx(250)
    np.testing.assert_allclose(model.committor([0], [2]), [0, 0.5, 1])
    paths = model.pathways([0], [2])
    assert (paths.total_flux, paths.routes) == (pytest.approx(6 / 11 * 0.005), [(("source", 1, "target"), 1)])


def test_pathways_equal_deeptimes():
    flux = np.random.default_rng(0).random((8, 8)) ** 4
    matrix = (flux + flux.T) / (flux + flux.T).sum(axis=1, keepdims=True)
    ours = sm.MSMModel.from_transition_matrix(matrix).pathways([0, 1], [7])
    theirs = MarkovStateModel(matrix).reactive_flux([0, 1], [7])
    np.testing.assert_allclose(ours.committor, theirs.forward_committor, atol=1e-12)
    np.testing.assert_allclose(ours.net_flux.toarray(), theirs.net_flux, atol=1e-12)
    assert (ours.total_flux, ours.rate) == pytest.approx((theirs.total_flux, theirs.rate))


def test_states_are_the_wells(model):
    states = model.metastable_states(3)
    assert np.mean(states.assign(FRAMES) == LABELS) > 0.999
    assert np.mean(states.memberships(FRAMES).argmax(axis=1) == LABELS) > 0.999
    np.testing.assert_allclose(states.populations, COUNTED.populations, atol=0.005)
    np.testing.assert_allclose(
        states.free_energies, -np.log(COUNTED.populations / COUNTED.populations[0]), atol=0.03
    )
    np.testing.assert_allclose(
        states.mfpt, [[COUNTED.passage_time([a], [b]) for b in range(3)] for a in range(3)], rtol=0.03
    )
    assert states.exit_times[1] == pytest.approx(COUNTED.passage_time([1], [0, 2]), rel=0.03)
    assert states.entry_times[1] == pytest.approx(COUNTED.passage_time([0, 2], [1]), rel=0.03)
    assert states.pathways(0, 2).routes[0][0] == ("source", 1, "target")


def test_sets_of_frames_that_the_user_defines(model):
    left, top = (model.cells_where(FRAMES, chosen) for chosen in (FRAMES[:, 0] < 1, FRAMES[:, 1] > 1))
    assert model.passage_time(left, top) == pytest.approx(COUNTED.passage_time([0], [2]), rel=0.03)
    middle = model.committor(left, top)[model.cells(FRAMES[LABELS == 1])]
    assert np.median(middle) == pytest.approx(COUNTED.committor([0], [2])[1], abs=0.03)


def test_observables(model):
    x, levels, steps = FRAMES[:, 0], np.array([0, 2, 2]), [1, 20, 200]
    powers = [np.linalg.matrix_power(COUNTED.transition_matrix, n) @ levels for n in steps]
    assert model.expectation(FRAMES, x) == pytest.approx(COUNTED.populations @ levels, abs=0.01)
    np.testing.assert_allclose(
        model.correlation(FRAMES, x, steps), powers @ (COUNTED.populations * levels), atol=0.02
    )
    np.testing.assert_allclose(
        model.relaxation(FRAMES, x, LABELS == 0, steps), np.array(powers)[:, 0], atol=0.02
    )


def test_representative_frames(model):
    runs = np.split(FRAMES, 3)
    for state, frames in enumerate(sm.state_frames(model.metastable_states(3), runs, 5)):
        assert [LABELS[20_000 * run + frame] for run, frame in frames] == [state] * 5
    values = [model.transform(runs[run][frame])[0, 0] for run, frame in sm.frames_along(model, runs)]
    assert values == sorted(values)
    assert np.ptp(values) == pytest.approx(np.ptp(model.transform(FRAMES)[:, 0]))


@pytest.mark.parametrize("estimator", [sm.GMTM(2, 8), sm.MSM(2, 40)])
def test_weights_restore_equilibrium(estimator):
    data, exact = off_equilibrium(3000), sm.systems.four_wells.exact()
    weights, left = (
        np.concatenate(estimator.fit(data).model_.weights(data)),
        np.concatenate(list(data))[:, 0] < 0,
    )
    assert (weights.sum(), left.mean() > 0.75) == (pytest.approx(1), True)
    assert weights @ left == pytest.approx(exact.populations[exact.axes[0] < 0].sum(), abs=0.04)
