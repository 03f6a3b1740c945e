"""Every public feature at a small, a usual and ten times the usual size, beside a peer where there is one."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from deeptime.clustering import KMeans
from deeptime.decomposition import TICA
from deeptime.markov.msm import MaximumLikelihoodMSM
from sklearn.kernel_approximation import Nystroem

import slowmodes as sm
from benchmarks.common import COMMAND, Rows, correlated, process, race
from benchmarks.msm import bayesian_scan

SIZES = (3_000, 70_000, 700_000)  # frames of 37 columns, in 7 runs
LAG = 7


def run() -> Rows:
    table: dict[str, list[str]] = {}
    for n_frames in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            for name, *works in cases(
                np.array_split(correlated(n_frames, 37, np.float32, seed=5), 7), Path(folder)
            ):
                ours, *peer = race(*works, repeats=1 if len(works) == 1 else 3)
                ratio = "".join(f" ({theirs / ours:.1f}×)" for theirs in peer)
                table.setdefault(name, []).append(f"{ours:.2g}{ratio}")
    yield f"seconds (times as fast as the peer) | {' | '.join(f'{n:,} frames' for n in SIZES)}"
    yield from (f"{name} | {' | '.join(cells)}" for name, cells in table.items())


def cases(runs: list[np.ndarray], folder: Path) -> Iterator[tuple]:
    """(name, ours) or (name, ours, the peer's). Each case may use what an earlier one fitted."""
    tica, theirs = sm.TICA(LAG, 3), TICA(lagtime=LAG, dim=3)
    yield "TICA.fit", lambda: tica.fit(runs), lambda: theirs.fit(runs)
    yield "TICA.transform", lambda: tica.transform(runs), lambda: [theirs.transform(run) for run in runs]
    yield "TICA.score", lambda: tica.score(runs)
    tics = tica.transform(runs)

    def nystroem() -> None:
        features = Nystroem(gamma=0.5, n_components=150, random_state=0).fit(np.concatenate(tics))
        TICA(lagtime=LAG, dim=3).fit([features.transform(run) for run in tics])

    yield (
        "KernelTICA.fit, given σ",
        lambda: sm.KernelTICA(LAG, 3, sigma=1, eta=0, max_rank=150).fit(tics),
        nystroem,
    )
    kernel, msm, gmtm = sm.KernelTICA(LAG, 3), sm.MSM(LAG, 120), sm.GMTM(LAG)
    yield "KernelTICA.fit", lambda: kernel.fit(tics)
    yield "KernelTICA.transform", lambda: kernel.transform(tics)

    def binned() -> list[np.ndarray]:
        sample = np.concatenate(tics)[:: 1 + len(tics[0]) // 2900]  # as many frames as ours clusters
        centers = KMeans(120, max_iter=30, fixed_seed=1).fit(sample).fetch_model()
        return [centers.transform(run) for run in tics]

    def estimated(labels: list[np.ndarray], lag: int = LAG) -> object:
        return MaximumLikelihoodMSM(lagtime=lag).fit(labels).fetch_model()

    yield "MSM.fit", lambda: msm.fit(tics).timescales_, lambda: estimated(binned()).timescales(10)
    labels, counted = msm.model_.cells(tics), sm.MSM(LAG)
    yield (
        "MSM.fit_labels",
        lambda: counted.fit_labels(labels).timescales_,
        lambda: estimated(labels).timescales(10),
    )
    model, other = counted.model_, estimated(labels)
    yield "metastable_states", lambda: model.metastable_states(2), lambda: other.pcca(2)
    states, sets = model.metastable_states(2), other.pcca(2).sets
    yield "passage_time", lambda: model.passage_time(*states.sets[:2]), lambda: other.mfpt(*sets[:2])
    yield (
        "pathways",
        lambda: states.pathways(0, 1),
        lambda: other.reactive_flux(*sets[:2]).coarse_grain(sets)[1].pathways(),
    )
    yield "weights", lambda: model.weights(labels), lambda: other.compute_trajectory_weights(labels)
    steps = [1, 2, 3, 4, 5]
    yield (
        "chapman_kolmogorov",
        lambda: sm.chapman_kolmogorov(model, labels, states, steps),
        lambda: other.ck_test([estimated(labels, LAG * k) for k in steps], 2),
    )
    yield (
        "implied_timescales",
        lambda: sm.implied_timescales(counted, labels, steps),
        lambda: [estimated(labels, k).timescales(5) for k in steps],
    )
    yield (
        "BayesianMSM.fit",
        lambda: sm.BayesianMSM(LAG, None).fit(labels),
        lambda: bayesian_scan(labels, [LAG]),
    )
    yield "GMTM.fit", lambda: gmtm.fit(tics)
    yield "GMTM.transform", lambda: gmtm.transform(tics)
    yield "GMTM simulate", lambda: gmtm.model_.simulate(7 * len(runs[0]))
    yield "BayesianGMTM.fit, 6 Gaussians", lambda: sm.BayesianGMTM(LAG, 6).fit(tics)
    for name, estimator, data in [
        ("TICA", tica, runs),
        ("KernelTICA", kernel, tics),
        ("MSM", msm, tics),
        ("GMTM", gmtm, tics),
    ]:
        yield f"bootstrap of {name}", lambda e=estimator, data=data: sm.bootstrap(e, data, 100)
    yield "round_trips", lambda: sm.round_trips(msm, tics)
    yield "save and load", lambda: (sm.save(gmtm, folder / "m.npz"), sm.load(folder / "m.npz"))

    results = []
    yield "analyze", lambda: results.append(sm.analyze(runs))
    yield "write_results", lambda: sm.write_results(results[0], folder / "results")
    for index, frames in enumerate(runs):
        np.save(folder / f"{index}.npy", frames)
    files = sorted(folder.glob("*.npy"))
    yield "slowmodes inspect", lambda: process(*COMMAND, "inspect", *files)
    yield (
        "slowmodes analyze --model msm",
        lambda: process(*COMMAND, "analyze", *files, "--model", "msm", "--out", folder / "a"),
    )
    yield "slowmodes apply", lambda: process(*COMMAND, "apply", folder / "a", *files, "--out", folder / "b")
