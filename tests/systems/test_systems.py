import numpy as np
import pytest

import slowmodes as sm
from slowmodes.systems import ALL, ornstein_uhlenbeck


@pytest.mark.parametrize(
    ("name", "timescales"),
    [
        ("ornstein-uhlenbeck", [1, 1 / 2, 1 / 3]),
        ("four-wells", [0.834, 0.1268, 0.0651]),
        ("muller-brown", [4.43, 0.417, 0.201]),
    ],
)
def test_exact_timescales(name, timescales):
    np.testing.assert_allclose(ALL[name].exact().timescales, timescales, rtol=3e-3)


def test_the_eigenfunctions_of_a_harmonic_well_are_hermite_polynomials():
    x = np.linspace(-2, 2, 9)
    hermite = np.column_stack([x, (x**2 - 1) / 2**0.5, (x**3 - 3 * x) / 6**0.5])
    np.testing.assert_allclose(abs(ornstein_uhlenbeck.exact().eigenfunctions(x)), abs(hermite), atol=1e-3)


@pytest.mark.parametrize("name", ALL)
def test_a_simulation_relaxes_as_the_generator_says(name):
    system = ALL[name]
    data, exact = system.simulate(25_000, 8), system.exact(1)
    time = exact.timescales[0]
    found = sm.TICA(max(1, round(time / 10 / data.dt))).fit([exact.eigenfunctions(run) for run in data])
    error = np.sqrt(4 * time / (data.n_frames * data.dt))
    assert found.timescales_[0] * data.dt == pytest.approx(time, rel=3 * error)
