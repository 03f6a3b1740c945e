"""Kernel tICA against the dense solver, and against scikit-learn's Nystroem followed by deeptime's tICA."""

import tracemalloc

import numpy as np
from deeptime.decomposition import TICA
from sklearn.kernel_approximation import Nystroem

import slowmodes as sm
from benchmarks.common import Rows, correlated, race, timed

LAG = 10


def run() -> Rows:
    small, settings = sm.systems.muller_brown.simulate(3000)[0], {"sigma": 0.7, "eta": 1e-3}
    dense, theirs = timed(lambda: sm.KernelTICA(LAG, 3, solver="dense", **settings).fit(small))
    quick = sm.KernelTICA(LAG, 3, tol=1e-10, **settings)
    [ours] = race(lambda: quick.fit(small), repeats=5)
    gap = np.abs(quick.eigenvalues_ - dense.eigenvalues_).max()
    yield f"3,000 × 2 against the dense solver (eigenvalues to {gap:.0e})", ours, theirs, 200

    for n_frames, width, rank, sigma in [
        (1_000_000, 2, 200, 0.3),
        (400_000, 6, 250, 1.5),
        (200_000, 100, 1000, 10),
    ]:
        yield against_nystroem(n_frames, width, rank, sigma)

    peaks = []
    for n_frames in (200_000, 2_000_000):
        frames = correlated(n_frames, 6)
        tracemalloc.start()
        sm.KernelTICA(LAG, 3, sigma=1.5, eta=0, max_rank=250).fit(frames)
        peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()
    yield f"peak memory of a fit: {peaks[0]:.0f} MB for 200,000 frames, {peaks[1]:.0f} MB for 2,000,000"

    yield automatic("four wells", sm.systems.four_wells.simulate(200_000))
    yield automatic("Müller-Brown", sm.systems.muller_brown.simulate(200_000))
    yield automatic("200,000 × 4", correlated(200_000, 4))
    yield automatic("white noise", np.random.default_rng(0).standard_normal((50_000, 3)))
    yield automatic("5,000 frames of the four wells", sm.systems.four_wells.simulate(5000))


def against_nystroem(n_frames: int, width: int, rank: int, sigma: float) -> tuple[str, float, float, float]:
    """On five data sets, since the gap in score differs between them. Neither side is regularised."""
    each = [
        one_race(correlated(n_frames + 200_000, width, seed=seed), n_frames, rank, sigma) for seed in range(5)
    ]
    ours, theirs, gains = np.transpose(each)
    gained = f"{gains.mean():+.4f} on average, from {gains.min():+.4f} to {gains.max():+.4f}"
    return f"{n_frames:,} × {width} at rank {rank} (held-out score {gained})", ours.min(), theirs.min(), 3


def one_race(frames: np.ndarray, n_train: int, rank: int, sigma: float) -> tuple[float, float, float]:
    """Our seconds, the peer's, and our held-out score less the peer's."""
    train, test, fitted = frames[:n_train], frames[n_train:], {}
    estimator = sm.KernelTICA(LAG, 3, sigma=sigma, eta=0, max_rank=rank)

    def peer() -> None:
        features = Nystroem(gamma=0.5 / sigma**2, n_components=rank, random_state=0).fit(train)
        model = TICA(lagtime=LAG, dim=3, scaling=None).fit(features.transform(train)).fetch_model()
        fitted["project"] = lambda x: model.transform(features.transform(x))

    ours, theirs = race(lambda: estimator.fit(train), peer, repeats=1)
    scores = [
        sm.TICA(LAG).fit(project(test)).eigenvalues_.sum()
        for project in (estimator.transform, fitted["project"])
    ]
    return ours, theirs, scores[0] - scores[1]


def automatic(name: str, data: object) -> str:
    auto = sm.KernelTICA(5, 3).fit(data)
    plain = sm.KernelTICA(5, 3, sigma=auto.model_.sigma, eta=auto.model_.eta, scale=True)
    chosen, given = race(lambda: auto.fit(data), lambda: plain.fit(data))
    return f"choosing σ and η on {name}: {chosen:.2f} s, or {chosen / given:.1f} plain fits (at most 5)"
