import numpy as np
import pytest
from deeptime.markov.msm import MarkovStateModel
from deeptime.markov.tools.flux.api import pathways

import slowmodes as sm


def metastable_matrix(n_cells, n_sets, seed):
    rng = np.random.default_rng(seed)
    sets = np.arange(n_cells) % n_sets
    flux = rng.lognormal(size=(n_cells, n_cells)) * np.where(sets == sets[:, None], 1, 0.01)
    flux *= (rng.random(flux.shape) < 0.5) | np.eye(n_cells, k=1, dtype=bool)
    return (flux + flux.T) / (flux + flux.T).sum(axis=1, keepdims=True)


@pytest.mark.parametrize(("n_cells", "n_sets"), [(12, 2), (30, 3), (40, 4), (450, 3)])
def test_pcca_memberships(n_cells, n_sets):
    matrix = metastable_matrix(n_cells, n_sets, seed=n_cells)
    ours = sm.MSMModel.from_transition_matrix(matrix).metastable_states(n_sets).cell_memberships
    theirs = MarkovStateModel(matrix).pcca(n_sets).memberships
    np.testing.assert_allclose(ours, theirs[:, (ours.T @ theirs).argmax(axis=1)], atol=0.01)
    np.testing.assert_allclose(ours.sum(axis=1), 1)
    assert ours.min() >= 0


@pytest.mark.parametrize("seed", range(5))
def test_routes_between_cells(seed):
    found = sm.MSMModel.from_transition_matrix(metastable_matrix(14, 3, seed)).pathways([0], [1])
    paths, fluxes = pathways(found.net_flux.toarray(), [0], [1], fraction=0.95)
    assert [stops[1:-1] for stops, _ in found.routes] == [tuple(path[1:-1]) for path in paths]
    np.testing.assert_allclose([share for _, share in found.routes], np.divide(fluxes, found.total_flux))


@pytest.mark.parametrize("n_sets", [12, 40])
def test_many_clear_states_are_all_found(n_sets):
    sets = np.arange(4 * n_sets) % n_sets
    flux = np.where(sets == sets[:, None], 1, 1e-4 * np.random.default_rng(0).random((len(sets),) * 2))
    model = sm.MSMModel.from_transition_matrix((flux + flux.T) / (flux + flux.T).sum(axis=1, keepdims=True))
    found = model.metastable_states(n_sets).cell_states
    np.testing.assert_array_equal(found == found[:, None], sets == sets[:, None])
