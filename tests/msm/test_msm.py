import numpy as np
import pytest
from deeptime.markov.msm import MaximumLikelihoodMSM
from deeptime.markov.tools.estimation import transition_matrix
from hypothesis import given
from hypothesis import strategies as st
from samples import THREE, chain, three_wells
from scipy import sparse

import slowmodes as sm
from slowmodes.kinetics.reversible import reversible_flux


def test_counts_by_hand():
    # Lag 2 gives 0→1 twice, 1→0 and 1→1. The step from one run to the next is no pair.
    model = sm.MSM(2).fit_labels([[0, 0, 1, 1, 0], [1, 0, 1]]).model_
    np.testing.assert_allclose(model.transition_matrix, [[0, 1], [0.5, 0.5]])


@given(st.integers(0, 999), st.integers(2, 12), st.floats(0, 3))
def test_skewed_counts_give_deeptimes_matrix(seed, n, skew):
    rng = np.random.default_rng(seed)
    counts = np.ceil(rng.lognormal(1, skew, (n, n))) * (rng.random((n, n)) < 0.6) + np.roll(
        np.eye(n), 1, axis=0
    )
    flux = reversible_flux(sparse.csr_array(counts), np.arange(n)).toarray()
    expected = transition_matrix(
        counts, reversible=True, maxerr=1e-15, maxiter=10**7, warn_not_converged=False
    )
    np.testing.assert_allclose(flux / flux.sum(axis=1, keepdims=True), expected, atol=1e-8)


@pytest.mark.parametrize("kind", ["narrow", "well connected"])
def test_many_states_give_deeptimes_timescales(kind):
    rng = np.random.default_rng(0)
    if kind == "narrow":
        labels = np.cumsum(rng.integers(-30, 31, 200_000)) % 700
    else:
        labels = 520 * chain(THREE, 150_000) + rng.integers(520, size=150_000)
    theirs = MaximumLikelihoodMSM(lagtime=2, maxerr=1e-12).fit(labels).fetch_model()
    fitted = sm.MSM(2).fit_labels(labels)
    np.testing.assert_allclose(fitted.timescales_[:2], theirs.timescales(2), rtol=1e-6)
    np.testing.assert_allclose(fitted.model_.transition_matrix, theirs.transition_matrix, atol=1e-8)
    assert fitted.model_.passage_time([0, 1], [350]) == pytest.approx(theirs.mfpt([0, 1], [350]), rel=1e-6)


def test_the_discrete_double_well(shared):
    stored = np.load(shared / "doublewell_discrete" / "double_well_discrete.npz")
    np.testing.assert_allclose(
        sm.MSM(10).fit_labels(stored["dtraj"]).timescales_[:2], [310.9, 8.51], rtol=1e-3
    )
    exact = sm.MSMModel.from_transition_matrix(stored["P"])
    np.testing.assert_allclose(exact.timescales[:2] / 10, [286.3, 8.63], rtol=1e-3)


def test_densities_and_eigenfunctions_by_quadrature():
    model = sm.MSM(1, 8).fit(three_wells()[0] @ [1, 1]).model_
    x, step = np.linspace(-2, 6, 4001, retstep=True)
    np.testing.assert_allclose(
        np.bincount(model.cells(x), model.stationary_density(x)) * step, model.populations, rtol=0.03
    )
    phi = model.eigenfunctions(x, "symmetrised", stationary=True)[:, :3]
    np.testing.assert_allclose(phi.T @ phi * step, np.eye(3), atol=0.02)
    np.testing.assert_allclose(model.transition_density([0, 4], x, 3).sum(axis=1) * step, 1, atol=0.02)


def test_the_posterior_has_the_width_of_its_counts():
    flip = 0.02
    labels = chain([[1 - flip, flip], [flip, 1 - flip]], 20_000)
    fitted = sm.BayesianMSM(1, None, n_samples=400).fit(labels)
    samples = fitted.timescale_samples_[:, 0]
    assert np.median(samples) == pytest.approx(fitted.timescales_[0], rel=0.03)
    assert samples.std() / samples.mean() == pytest.approx((flip * len(labels)) ** -0.5, rel=0.3)


@pytest.mark.parametrize("labels", [[0, 1.5, 0], [0, -2, 0], np.zeros((5, 2), int)])
def test_bad_labels(labels):
    with pytest.raises(sm.InputError, match="Labels"):
        sm.MSM(1).fit_labels(np.array(labels))


def test_the_posterior_does_not_narrow_with_a_lag_that_sees_no_more_events():
    flip = 0.002
    labels = chain([[1 - flip, flip], [flip, 1 - flip]], 200_000)
    # Microstates that flicker within each state hide the overlap of the pairs from any one row of counts.
    labels = 8 * labels + np.random.default_rng(0).integers(8, size=len(labels))
    samples = sm.BayesianMSM(20, None, n_samples=300).fit(labels).timescale_samples_[:, 0]
    assert samples.std() / samples.mean() == pytest.approx((flip * len(labels)) ** -0.5, rel=0.3)
