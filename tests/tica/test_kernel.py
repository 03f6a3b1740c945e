import mdtraj as md
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from molecules import TIMESCALE, peptide
from samples import autoregressive, codes, off_equilibrium
from scipy import linalg
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

import slowmodes as sm

RUNS = [autoregressive(n, [0.95, 0.7], seed=n) for n in (130, 90)]
NEW = autoregressive(20, [0.5, 0.5])
KERNELS = {
    "gaussian": lambda r, dot: np.exp(-(r**2) / 2),
    "laplacian": lambda r, dot: np.exp(-r),
    "matern32": lambda r, dot: (1 + 3**0.5 * r) * np.exp(-(3**0.5) * r),
    "matern52": lambda r, dot: (1 + 5**0.5 * r + 5 * r**2 / 3) * np.exp(-(5**0.5) * r),
    "polynomial": lambda r, dot: (1 + dot / 1.5**2) ** 3,
    "linear": lambda r, dot: dot,
}


def gram(name, x, z):
    return KERNELS[name](cdist(x, z) / 1.5, x @ z.T)


@pytest.mark.parametrize("lag", [1, 4])
@pytest.mark.parametrize("name", [*KERNELS, "callable"])
def test_pivoted_dense_and_the_printed_equations_agree(name, lag):
    kernel = (lambda x, z: gram("gaussian", x, z)) if name == "callable" else name
    settings = {"kernel": kernel, "sigma": 1.5, "eta": 0.1, "tol": 1e-13}
    quick, dense = (
        sm.KernelTICA(lag, 2, solver=solver, **settings).fit(RUNS) for solver in ("pivoted", "dense")
    )
    np.testing.assert_allclose(quick.eigenvalues_, dense.eigenvalues_, atol=1e-6)
    np.testing.assert_allclose(quick.timescales_, dense.timescales_, rtol=1e-5)
    np.testing.assert_allclose(abs(quick.transform(NEW)), abs(dense.transform(NEW)), atol=1e-6)

    points = np.concatenate([run[:-lag] for run in RUNS] + [run[lag:] for run in RUNS])
    identity = np.eye(len(points))
    centring, swap = identity - 1 / len(points), np.roll(identity, len(points) // 2, axis=0)
    k = centring @ gram(name.replace("callable", "gaussian"), points, points) @ centring
    printed = linalg.eigvalsh(k @ swap @ k, k @ k + 0.1 * identity)[::-1]
    np.testing.assert_allclose(quick.eigenvalues_, printed[:2], atol=1e-6)


def test_the_linear_kernel_is_tica():
    kernel, linear = sm.KernelTICA(3, kernel="linear", eta=1e-9).fit(RUNS), sm.TICA(3).fit(RUNS)
    np.testing.assert_allclose(kernel.eigenvalues_, linear.eigenvalues_, atol=1e-9)
    np.testing.assert_allclose(abs(kernel.transform(NEW)), abs(linear.transform(NEW)), atol=1e-7)


@given(st.sampled_from([0, 1e-16, 1e-10, 1e-6]), st.sampled_from([0, 1e-20, 1e-8]), st.floats(0.2, 30))
def test_no_tolerance_invents_a_slow_process(tol, eta, sigma):
    frames = autoregressive(3000, [0.5])
    fitted = sm.KernelTICA(1, 3, sigma=sigma, eta=eta, tol=tol).fit(frames)
    y = fitted.transform(frames)[:, 0]
    assert fitted.eigenvalues_[0] < 0.9  # far from the clip at 1
    assert np.corrcoef(y[1:], y[:-1])[0, 1] == pytest.approx(np.exp(-1 / fitted.timescales_[0]), abs=0.01)


def test_it_says_what_ended_the_search():
    capped, full = (sm.KernelTICA(sigma=1, eta=0, max_rank=rank).fit(RUNS).model_ for rank in (5, 500))
    assert (capped.stopped_by, capped.rank, full.stopped_by) == ("max_rank", 5, "tolerance")
    assert full.left_out < 1e-6 < 0.05 < capped.left_out


def test_given_landmarks_are_tica_on_their_kernel_columns():
    fitted = sm.KernelTICA(2, 3, sigma=1.5, eta=0, landmarks=NEW[:8]).fit(RUNS)
    expected = sm.TICA(2, 3).fit([gram("gaussian", run, NEW[:8]) for run in RUNS])
    np.testing.assert_allclose(fitted.eigenvalues_, expected.eigenvalues_, atol=1e-8)


def test_the_rmsd_kernel_needs_no_features_and_ignores_rotations():
    xyz = peptide(n_frames=3000).xyz
    turned = xyz @ Rotation.random(len(xyz), rng=0).as_matrix()
    fitted = sm.KernelTICA(5, 2, kernel="rmsd", max_rank=40).fit(turned.reshape(len(xyz), -1))
    flips = np.diff(np.cos(md.compute_psi(peptide(n_frames=3000))[1][:, 3]) > 0).mean()
    assert fitted.timescales_[0] == pytest.approx(0.5 / flips, rel=0.25)
    assert 0.5 / flips == pytest.approx(TIMESCALE, rel=0.5)
    a, b = (fitted.transform(frames[:50].reshape(50, -1))[:, 0] for frames in (xyz, turned))
    np.testing.assert_allclose(a, b, atol=0.01)


def test_defaults_on_the_four_wells():
    data = sm.systems.four_wells.simulate(200_000)
    fitted = sm.KernelTICA(2).fit(data)
    np.testing.assert_allclose(fitted.timescales_[:3], sm.MSM(2, 200).fit(data).timescales_[:3], rtol=0.03)
    exact, found = sm.systems.four_wells.exact().eigenfunctions(data[0]), fitted.transform(data[0])
    assert all(abs(np.corrcoef(exact[:, k], found[:, k])[0, 1]) > 0.99 for k in range(3))
    assert fitted.model_.sigma in fitted.model_.scores["sigma"]


def test_defaults_on_the_pentapeptide(pentapeptide_tics):
    found = sm.KernelTICA("0.5 ns").fit(pentapeptide_tics).timescales_[:4]
    np.testing.assert_allclose(found, [8800, 6070, 4200, 2480], rtol=0.05)


@pytest.mark.parametrize("shape", [(2000, 1), (3000, 2), (5000, 5)])
def test_white_noise_has_no_slow_process(shape):
    fitted = sm.KernelTICA(1).fit(np.random.default_rng(1).normal(size=shape))
    assert "no_slow_process" in codes(fitted)
    assert np.nanmax(fitted.timescales_) < 1


def test_reweighting_mends_starts_far_from_equilibrium():
    data, exact = off_equilibrium(), sm.systems.four_wells.exact().timescales
    np.testing.assert_allclose(sm.KernelTICA(2, 3, reweight=True).fit(data).timescales_, exact, rtol=0.08)
    assert np.abs(sm.KernelTICA(2, 3).fit(data).timescales_ / exact - 1).max() > 0.08


def test_landmarks_of_a_capped_rank_are_centred_and_keep_a_rare_state():
    rng = np.random.default_rng(0)
    rare = np.arange(60_000) % 6000 < 60
    frames = rng.normal(size=(60_000, 8)) + np.outer(rare, 8 * np.eye(8)[0])
    model = sm.KernelTICA(1, 1, sigma=3, eta=0, max_rank=40).fit(frames).model_
    drawn = sm.KernelTICA(1, 1, sigma=3, eta=0, landmarks=frames[::1501]).fit(frames).model_
    assert model.stopped_by == "max_rank"
    assert model.left_out < 0.9 * drawn.left_out
    assert ((model.transform(frames)[:, 0] > 4) == rare).mean() > 0.9995  # the state is at 10, the rest at 0
