"""The model against quadrature, the paper's own formulas, and its own simulation."""

import numpy as np
import pytest
from samples import known_gmtm
from scipy.stats import multivariate_normal

import slowmodes as sm

MODEL = known_gmtm()
AXES = np.linspace(-6.5, 7, 68), np.linspace(-4, 4.5, 44)
GRID = np.stack(np.meshgrid(*AXES), axis=-1).reshape(-1, 2)
AREA = np.diff(AXES[0])[0] * np.diff(AXES[1])[0]
POINTS = np.array([[-2, 0.2], [0, 0], [0.5, 1.5], [3, -1]])


@pytest.mark.parametrize("steps", [1, 3, 200])
def test_the_transition_density_is_normalised_and_balanced(steps):
    np.testing.assert_allclose(MODEL.transition_density(POINTS, GRID, steps).sum(axis=1) * AREA, 1, atol=1e-8)
    flux = MODEL.stationary_density(POINTS)[:, None] * MODEL.transition_density(POINTS, POINTS, steps)
    np.testing.assert_allclose(flux, flux.T, rtol=1e-9)


def test_two_steps_are_one_step_twice():
    twice = MODEL.transition_density(POINTS, GRID) @ MODEL.transition_density(GRID, POINTS) * AREA
    np.testing.assert_allclose(MODEL.transition_density(POINTS, POINTS, 2), twice, rtol=1e-6)


def test_eigenfunctions_are_orthonormal_and_belong_to_their_operators():
    operators = ("transfer", "symmetrised", "propagator")
    right, phi, left = (MODEL.eigenfunctions(GRID, name, stationary=True) for name in operators)
    np.testing.assert_allclose(phi.T @ phi * AREA, np.eye(3), atol=1e-8)
    np.testing.assert_allclose(left.T @ right * AREA, np.eye(3), atol=1e-8)
    values = np.append(1, MODEL.eigenvalues)
    ahead = MODEL.transition_density(POINTS, GRID) @ right * AREA
    np.testing.assert_allclose(ahead, MODEL.eigenfunctions(POINTS, stationary=True) * values, atol=1e-7)
    moved = MODEL.transition_density(GRID, POINTS).T @ left * AREA
    np.testing.assert_allclose(
        moved, MODEL.eigenfunctions(POINTS, "propagator", stationary=True) * values, atol=1e-7
    )


def test_it_is_the_papers_model():
    gaussians = list(zip(MODEL.means, MODEL.covariances, strict=True))
    overlap = np.array([[multivariate_normal(b, s + t).pdf(a) for a, s in gaussians] for b, t in gaussians])
    values, vectors = np.linalg.eig(MODEL.W @ overlap)
    np.testing.assert_allclose(np.sort(values)[::-1], [1, *MODEL.eigenvalues])
    chi = np.array([multivariate_normal(*gaussian).pdf(POINTS) for gaussian in gaussians])
    phi = vectors[:, values.argmax()] @ chi
    density = chi.T @ MODEL.W @ chi * phi / phi[:, None]
    np.testing.assert_allclose(MODEL.transition_density(POINTS, POINTS), density)
    assert MODEL.log_likelihood(POINTS) == pytest.approx(np.log(np.diag(density, 1)).sum())
    np.testing.assert_allclose(MODEL.memberships(POINTS * 100).sum(axis=1), 1)


def test_samples_and_simulations_have_the_stationary_moments():
    weights = MODEL.stationary_density(GRID) * AREA
    for points in (MODEL.sample(100_000), np.concatenate(list(MODEL.simulate(50, 8000)))):
        np.testing.assert_allclose(points.mean(axis=0), weights @ GRID, atol=0.04)
        np.testing.assert_allclose(np.cov(points.T), np.cov(GRID.T, aweights=weights, bias=True), atol=0.06)


def test_passage_times_agree_with_those_counted_in_a_simulation():
    states = MODEL.metastable_states(3)
    labels = states.assign(MODEL.simulate(1_000_000)[0])
    np.testing.assert_allclose(np.bincount(labels) / len(labels), states.populations, atol=0.01)
    np.testing.assert_allclose(MODEL.chain.spectrum(2)[0], MODEL.eigenvalues, atol=2e-3)
    for target in range(3):
        arrivals = np.flatnonzero(labels == target)
        frames = np.arange(arrivals[-1])
        waits = arrivals[np.searchsorted(arrivals, frames)] - frames
        counted = np.bincount(labels[frames], waits) / np.bincount(labels[frames])
        np.testing.assert_allclose(states.mfpt[:, target], counted, rtol=0.06)


@pytest.mark.parametrize(
    ("weights", "variances", "message"),
    [
        ([[1, 0.1], [0.2, 1]], [1, 1], "symmetric"),
        (np.eye(2), [1, -1], "positive definite"),
        (np.eye(3), [1, 1], "shape"),
    ],
)
def test_bad_parameters(weights, variances, message):
    with pytest.raises(sm.InputError, match=message):
        sm.GMTMModel.from_parameters(weights, [0, 1], variances)
