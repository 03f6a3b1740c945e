"""Frames that do not cover a model, and arguments that do not fit it."""

import numpy as np
import pytest

import slowmodes as sm

MADE = sm.GMTMModel.from_parameters(W=[[1, 0.05], [0.05, 1]], means=[-2, 2], covariances=[0.2, 0.2])


@pytest.fixture(scope="module")
def frames():
    return MADE.simulate(5000)[0]


@pytest.fixture(scope="module")
def msm(frames):
    return sm.MSM(1, 60).fit(frames)


@pytest.mark.parametrize("kind", ["msm", "gmtm"])
def test_frames_of_one_state_give_no_equilibrium_average(frames, msm, kind):
    model, left = msm.model_ if kind == "msm" else MADE, frames[frames[:, 0] < 0]
    for call in (
        lambda: model.weights(left),
        lambda: model.expectation(left, left),
        lambda: model.correlation(left, left, [1]),
        lambda: model.relaxation(left, left, left < -2, [1]),
    ):
        with pytest.raises(sm.InputError, match=r"miss [45]\d%"):
            call()


def test_a_few_bins_without_frames_leave_a_constant_alone(frames, msm):
    some = frames[np.abs(frames[:, 0]) < 2.7]
    assert len(np.unique(msm.model_.cells(some))) < 60
    np.testing.assert_allclose(msm.model_.correlation(some, np.ones(len(some)), [0, 1, 5]), 1)
    assert msm.model_.correlation(some, np.ones(len(some)), 5) == pytest.approx([1])


def test_frames_along_a_process_are_connected_and_distinct():
    labels = np.array([0, 0, 0, 0, 1, 1, 1, 1] * 50 + [-1] * 3)
    chosen = sm.frames_along(sm.MSM(1).fit_labels(labels), labels, n=5)
    assert sorted(labels[frame] for _, frame in chosen) == [0, 1]


def test_slips_name_their_cause(frames, msm):
    model, states = msm.model_, msm.model_.metastable_states(2)
    others = sm.MSM(1, 60, random_state=1).fit(frames).model_.metastable_states(2)
    for cause, call in {
        "only 10": lambda: sm.frames_along(model, frames, process=10),
        "process must": lambda: sm.frames_along(model, frames, process=-2),
        "not 2.5": lambda: sm.frames_along(model, frames, n=2.5),
        "not -1": lambda: sm.state_frames(states, frames, n=-1),
        "only 2": lambda: states.pathways(0, 2),
        "Give states": lambda: sm.state_frames(model, frames),
        "not a MSMModel": lambda: sm.passages(model, frames),
        "fitted estimator": lambda: sm.bootstrap(model, frames),
        "other cells": lambda: sm.bootstrap(msm, frames, 2).populations(others),
        "on this model": lambda: model.pathways([0], [1], via=others),
        "model with other": lambda: sm.chapman_kolmogorov(model, frames, others),
        "memory must": lambda: sm.options(memory="1GB").__enter__(),
        "block_frames must": lambda: sm.options(block_frames=-5).__enter__(),
        "frames or runs": lambda: sm.TICA(1).fit(np.hstack([frames, frames**2]).tolist()),
    }.items():
        with pytest.raises(sm.InputError, match=cause):
            call()


def test_nested_lists_of_labels_are_runs():
    runs = [[0, 0, 1, 1, 0, 0], [1, 1, 1, 0, 0, 1]]
    model = sm.MSM(1).fit_labels(runs).model_
    assert model.expectation(runs, runs) == pytest.approx(model.populations[1])
