import numpy as np
import pytest
from samples import codes, known_gmtm

import slowmodes as sm
from slowmodes.gmtm import hmc
from slowmodes.gmtm.fit import anchored
from slowmodes.gmtm.likelihood import Likelihood
from slowmodes.gmtm.posterior import Posterior
from slowmodes.gmtm.priors import SparsePrior, log_jacobian
from slowmodes.gmtm.published import to_theta
from slowmodes.gmtm.statistics import pair_pass

MODEL = known_gmtm()
DATA = MODEL.simulate(5000)


@pytest.fixture(scope="module")
def target():
    likelihood = Likelihood(pair_pass(MODEL.simulate(200), 1, MODEL.chart, 3), np.zeros(2))
    prior = SparsePrior(anchored(MODEL.parameters, likelihood.statistics(MODEL.parameters)))
    return Posterior(prior, likelihood, 0.5, None)


def test_the_force_is_the_gradient_of_the_density(target):
    theta = target.coordinates.origin + np.random.default_rng(0).normal(0, 0.02, 21)
    differences = [(target(theta + h)[1]() - target(theta - h)[1]()) / 2e-6 for h in 1e-6 * np.eye(21)]
    np.testing.assert_allclose(target(theta)[0], differences, rtol=1e-5, atol=1e-4)


def test_the_jacobian_to_the_papers_coordinates(target):
    c = target.coordinates

    def ours(theta):
        at = c.parameters(theta)
        return np.concatenate([np.log(c.shares(at)[:-1] / c.shares(at)[-1]), c.shapes(at).ravel()])

    def excess(theta):
        steps = np.delete(1e-6 * np.eye(21), 5, axis=0)  # one u is fixed, since their length is free
        maps = (lambda x: to_theta(c.parameters(x)), ours)
        paper, own = (np.linalg.slogdet([f(theta + h) - f(theta - h) for h in steps])[1] for f in maps)
        return paper - own - log_jacobian(c.parameters(theta))

    assert excess(c.origin + np.random.default_rng(1).normal(0, 0.1, 21)) == pytest.approx(
        excess(c.origin), abs=1e-4
    )


def test_hamiltonian_monte_carlo_samples_a_known_density():
    def log_gamma(x):  # the logarithm of Gamma(3) variables, which is skewed
        return 3 - np.exp(x), lambda: float(np.sum(3 * x - np.exp(x)))

    root = hmc.preconditioner(log_gamma, np.ones(4), 1, 0.1)
    draws = np.exp(hmc.sample(log_gamma, np.ones(4), root, 100, 4000, np.random.default_rng(0)).thetas)
    assert (draws.mean(), draws.var()) == pytest.approx((3, 3), rel=0.05)


@pytest.mark.parametrize("prior", ["sparse", "paper"])
def test_the_two_samplers_agree(prior):
    data = sm.GMTMModel.from_parameters([[1, 0.15], [0.15, 0.8]], [-1, 1], [0.15, 0.2]).simulate(150)
    settings = [
        {"n_samples": 1000},
        {
            "sampler": "gibbs",
            "n_samples": 2600 if prior == "sparse" else 1400,
            "n_warmup": 100,
            "n_chains": 2,
        },
    ]
    fits = [sm.BayesianGMTM(1, 2, prior=prior, **more).fit(data) for more in settings]
    logs, sizes = (
        [np.log(f.timescale_samples_[:, 0]) for f in fits],
        [f.posterior_.diagnostics["ess"][0] for f in fits],
    )
    error = np.sqrt(sum(x.var() / size for x, size in zip(logs, sizes, strict=True)))
    assert abs(logs[0].mean() - logs[1].mean()) < 3 * error < 0.4 * logs[0].std()
    assert logs[1].std() == pytest.approx(logs[0].std(), rel=0.2)
    assert fits[1].posterior_.diagnostics["acceptance"] == pytest.approx(0.234, abs=0.07)


def test_samples_of_everything_surround_the_truth():
    fitted = sm.BayesianGMTM(1, 3, n_samples=200).fit(DATA)
    posterior, points = fitted.posterior_, MODEL.means
    states, true_states = fitted.model_.metastable_states(3), MODEL.metastable_states(3)
    assert fitted.timescale_samples_.shape == (200, 2)
    assert posterior.diagnostics["converged"]
    order = true_states.assign(points)[np.argsort(states.assign(points))]
    signs = np.sign(fitted.model_.transform(points)[0] * MODEL.transform(points)[0])
    for samples, truth in [
        (fitted.timescale_samples_, MODEL.timescales),
        (posterior.eigenfunctions(points), MODEL.transform(points) * signs),
        (posterior.stationary_density(points), MODEL.stationary_density(points)),
        (posterior.populations(states), true_states.populations[order]),
        (posterior.mfpt(states), true_states.mfpt[np.ix_(order, order)]),
    ]:
        assert (np.abs(samples.mean(axis=0) - truth) <= 3.5 * samples.std(axis=0)).all()
        assert (samples.std(axis=0) <= 0.15 * np.abs(truth).max()).all()


@pytest.mark.parametrize("m", [8, 24])
def test_the_prior_invents_no_crossings(m):
    fitted = sm.BayesianGMTM(2, m, n_samples=160, n_chains=2, n_warmup=30).fit(
        sm.systems.four_wells.simulate(10_000)
    )
    samples = fitted.timescale_samples_[:, 0]
    assert abs(np.median(samples) - fitted.timescales_[0]) < samples.std() / 2


def test_it_converges_on_the_pentapeptide(pentapeptide_tics):
    diagnostics = sm.BayesianGMTM(5, 8).fit(pentapeptide_tics).posterior_.diagnostics
    assert diagnostics["converged"]


def test_too_few_samples_are_not_converged():
    assert "not_converged" in codes(sm.BayesianGMTM(1, 3, n_samples=16, n_warmup=2).fit(DATA))
