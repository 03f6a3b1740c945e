import numpy as np
import pytest
from deeptime.markov.msm import MaximumLikelihoodMSM
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import codes, known_gmtm, off_equilibrium
from sklearn.cluster import KMeans

import slowmodes as sm
from slowmodes.gmtm.fit import anchored, objective, only_flux
from slowmodes.gmtm.likelihood import Likelihood
from slowmodes.gmtm.statistics import pair_pass

MODEL = known_gmtm()


@settings(max_examples=10)
@given(st.integers(0, 99), st.integers(1, 5), st.sampled_from([0, 0.01]), st.sampled_from([0, 0.1]))
def test_gradients_match_finite_differences(seed, lag, blur, stiffness):
    rng = np.random.default_rng(seed)
    data = MODEL.simulate(12, 5, start=[2, 0], seed=seed).weighted(list(rng.random((5, 12))))
    likelihood = Likelihood(pair_pass(data, lag, MODEL.chart, 3), np.full(2, blur))
    coordinates = anchored(MODEL.parameters, likelihood.statistics(MODEL.parameters), stiffness=stiffness)
    function, theta = objective(likelihood, coordinates), coordinates.origin + rng.normal(0, 0.03, 21)
    differences = [(function(theta + h)[0] - function(theta - h)[0]) / 2e-6 for h in 1e-6 * np.eye(21)]
    np.testing.assert_allclose(function(theta)[1], differences, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("memory", [0, 10**8])
def test_fixed_gaussians_give_the_same_likelihood_of_the_flux(memory):
    rng = np.random.default_rng(0)
    data = MODEL.simulate(30, 5, start=[2, 0]).weighted(list(rng.random((5, 30))))
    with sm.options(memory=memory, block_frames=40):
        likelihood = Likelihood(pair_pass(data, 3, MODEL.chart, 3), np.full(2, 0.01))
        coordinates = anchored(MODEL.parameters, likelihood.statistics(MODEL.parameters), stiffness=0.1)
        anchor = coordinates.origin + rng.normal(0, 0.03, 21)
        theta = anchor + np.pad(rng.normal(0, 0.1, 6), (0, 15))
        value, slopes = only_flux(likelihood, coordinates, anchor)(theta)
        expected, gradient = objective(likelihood, coordinates)(theta)
    assert value == pytest.approx(expected, rel=1e-12)
    np.testing.assert_allclose(slopes, np.pad(gradient[:6], (0, 15)), atol=1e-12)


@pytest.mark.parametrize("n_frames", [60_000, 400_000])  # the second is searched on a stand-in
def test_a_fit_to_its_own_simulation_recovers_it(n_frames):
    data = MODEL.simulate(n_frames)
    found = sm.GMTM(1, 3).fit(data).model_
    order = np.argsort(found.means[:, 0])
    np.testing.assert_allclose(found.means[order], MODEL.means, atol=0.02)
    np.testing.assert_allclose(found.covariances[order], MODEL.covariances, atol=0.015)
    np.testing.assert_allclose(found.flux[np.ix_(order, order)], MODEL.flux, rtol=0.1, atol=3e-4)
    np.testing.assert_allclose(found.timescales, MODEL.timescales, rtol=0.07)
    assert found.convergence.converged
    assert found.convergence.log_likelihood * (n_frames - 1) == pytest.approx(found.log_likelihood(data))
    assert found.log_likelihood(data) > MODEL.log_likelihood(data)


def test_auto_needs_few_gaussians_for_few_wells():
    found = sm.GMTM(1).fit(MODEL.simulate(60_000)).model_
    assert found.n_gaussians <= 8
    assert found.n_gaussians in found.scores["n_gaussians"]
    np.testing.assert_allclose(found.timescales[:2], MODEL.timescales, rtol=0.1)


def test_the_published_algorithm_climbs_to_the_same_top():
    data = sm.GMTMModel.from_parameters([[1, 0.05], [0.05, 0.7]], [-1, 1], [0.2, 0.3]).simulate(2000)
    default = sm.GMTM(1, 2, n_starts=1).fit(data).model_
    published = sm.GMTM(1, 2, method="em", max_iter=20, es_steps=250).fit(data).model_
    assert (np.diff(published.convergence.history) > -1e-10).all()
    assert default.log_likelihood(data) == pytest.approx(published.log_likelihood(data), abs=0.5)
    assert default.timescales == pytest.approx(published.timescales, rel=0.03)


@pytest.mark.parametrize(("system", "lag"), [(sm.systems.four_wells, 2), (sm.systems.muller_brown, 5)])
def test_sixteen_gaussians_beat_sixteen_states(system, lag):
    frames = system.simulate(150_000)[0]

    def binned(n):
        labels = KMeans(n, n_init=1, random_state=0).fit(frames[::5]).predict(frames)
        return MaximumLikelihoodMSM(lagtime=lag).fit(labels).fetch_model().timescales(1)[0]

    fine = binned(400)
    assert abs(sm.GMTM(lag, 16).fit(frames).timescales_[0] - fine) <= abs(binned(16) - fine) / 4


@pytest.mark.parametrize("n_gaussians", [16, "auto"])
def test_short_runs_far_from_equilibrium(n_gaussians):
    fitted, exact = sm.GMTM(2, n_gaussians).fit(off_equilibrium()), sm.systems.four_wells.exact()
    np.testing.assert_allclose(fitted.timescales_[:3], exact.timescales, rtol=0.08)
    [x] = exact.axes
    assert fitted.model_.stationary_density(x)[x < 0].sum() * (x[1] - x[0]) == pytest.approx(
        exact.populations[x < 0].sum(), abs=0.03
    )


def test_a_periodic_density_is_normalised_and_peaks_on_the_seam():
    angles = np.random.default_rng(0).normal(0, 20, 5000) % 360 - 180
    data, x = sm.Trajectories(angles, periodic={0: "degrees"}), np.arange(-180, 180) + 0.5
    for estimator in (sm.GMTM(1, 2), sm.MSM(1, 10)):
        density = estimator.fit(data).model_.stationary_density(x)
        assert density.sum() == pytest.approx(1, abs=0.01)
        assert density[[0, -1]] == pytest.approx(1 / (20 * np.sqrt(2 * np.pi)), rel=0.2)


def test_a_fit_that_is_cut_short_says_so():
    assert "not_converged" in codes(sm.GMTM(1, 3, max_iter=2).fit(MODEL.simulate(2000)))
