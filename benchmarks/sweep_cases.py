"""The sweep's cases: (name, ours) or (name, ours, the peer's). Each may use an earlier one's fit."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from deeptime.clustering import KMeans
from deeptime.covariance import KoopmanWeightingEstimator
from deeptime.decomposition import TICA, vamp_score_cv
from deeptime.markov import sample
from deeptime.markov.msm import MaximumLikelihoodMSM
from sklearn.kernel_approximation import Nystroem

import slowmodes as sm
from benchmarks import features, tables
from benchmarks.common import COMMAND, process
from benchmarks.msm import bayesian_scan

LAG = 7
STEPS = [1, 2, 3, 4, 5]
Runs = list[np.ndarray]
Cases = Iterator[tuple]


def cases(runs: Runs, folder: Path) -> Cases:
    yield from linear(runs)
    tics = sm.TICA(LAG, 3).fit_transform(runs)
    yield from kernel(tics)
    yield from msm(tics)
    yield from gmtm(tics, folder)
    yield from analysis(runs, folder)
    yield from files(sum(map(len, runs)), folder)


def linear(runs: Runs) -> Cases:
    tica, theirs = sm.TICA(LAG, 3), TICA(lagtime=LAG, dim=3)

    def in_parts() -> object:
        estimator = sm.TICA(LAG, 3)
        for run in runs:
            estimator.partial_fit(run)
        return estimator.timescales_

    def their_parts() -> object:
        estimator = TICA(lagtime=LAG, dim=3)
        for run in runs:
            estimator.partial_fit((run[:-LAG], run[LAG:]))
        return estimator.fetch_model().timescales(lagtime=LAG)

    def reweighted() -> object:
        weights = KoopmanWeightingEstimator(LAG).fit(runs).fetch_model()
        return TICA(lagtime=LAG, dim=3).fit(runs, weights=weights).fetch_model()

    yield "TICA.fit", lambda: tica.fit(runs), lambda: theirs.fit(runs)
    yield "TICA.fit, reweighted", lambda: sm.TICA(LAG, 3, reweight=True).fit(runs), reweighted
    yield "TICA.partial_fit", in_parts, their_parts
    yield "TICA.transform", lambda: tica.transform(runs), lambda: [theirs.transform(run) for run in runs]
    yield (
        "TICA.score",
        lambda: tica.score(runs, method="vamp2"),
        lambda: theirs.fetch_model().score(2, TICA(lagtime=LAG, dim=3).fit_fetch(runs)),
    )
    yield (
        "TICA.held_out_scores",
        lambda: tica.held_out_scores(runs, 5, "vamp2"),
        lambda: vamp_score_cv(TICA(lagtime=LAG, dim=3), runs, n=5, blocksplit=False, n_jobs=1),
    )
    yield "bootstrap of TICA", lambda: sm.bootstrap(tica, runs, 100)


def kernel(tics: Runs) -> Cases:
    given, auto = sm.KernelTICA(LAG, 3, sigma=1, eta=0, max_rank=150), sm.KernelTICA(LAG, 3)
    landmarks, theirs = Nystroem(gamma=0.5, n_components=150, random_state=0), TICA(lagtime=LAG, dim=3)

    def nystroem() -> None:
        landmarks.fit(np.concatenate(tics))
        theirs.fit([landmarks.transform(run) for run in tics])

    yield "KernelTICA.fit, given σ", lambda: given.fit(tics), nystroem
    yield (
        "KernelTICA.transform",
        lambda: given.transform(tics),
        lambda: [theirs.transform(landmarks.transform(run)) for run in tics],
    )
    yield "KernelTICA.fit", lambda: auto.fit(tics)
    yield "bootstrap of KernelTICA", lambda: sm.bootstrap(auto, tics, 100)


def msm(tics: Runs) -> Cases:
    binned, clusters = sm.MSM(LAG, 120), KMeans(120, max_iter=30, fixed_seed=1)

    def assigned() -> Runs:
        return [clusters.fetch_model().transform(run) for run in tics]

    def clustered() -> Runs:
        clusters.initial_centers = None
        clusters.fit(np.concatenate(tics)[:: 1 + len(tics[0]) // 2900])  # as many frames as ours clusters
        return assigned()

    yield "MSM.fit", lambda: binned.fit(tics).timescales_, lambda: estimated(clustered()).timescales(10)
    yield "cells", lambda: binned.model_.cells(tics), assigned
    yield "bootstrap of MSM", lambda: sm.bootstrap(binned, tics, 100)
    yield "round_trips", lambda: sm.round_trips(binned, tics)
    yield "frames_along", lambda: sm.frames_along(binned.model_, tics)
    labels, counted = binned.model_.cells(tics), sm.MSM(LAG)
    yield (
        "MSM.fit_labels",
        lambda: counted.fit_labels(labels).timescales_,
        lambda: estimated(labels).timescales(10),
    )
    yield (
        "implied_timescales",
        lambda: sm.implied_timescales(counted, labels, STEPS),
        lambda: [estimated(labels, k).timescales(5) for k in STEPS],
    )
    yield (
        "BayesianMSM.fit",
        lambda: sm.BayesianMSM(LAG, None).fit(labels),
        lambda: bayesian_scan(labels, [LAG]),
    )
    yield from kinetics(counted.model_, estimated(labels), labels, [run[:, 0] for run in tics])


def estimated(labels: Runs, lag: int = LAG) -> object:
    return MaximumLikelihoodMSM(lagtime=lag).fit(labels).fetch_model()


def kinetics(model: sm.MSMModel, other: object, labels: Runs, observable: Runs) -> Cases:
    def anew() -> sm.MSMModel:
        """A model keeps its eigenvectors, which would flatter a second call."""
        return sm.MSMModel.on_cells_of(model)

    def cell_means() -> np.ndarray:
        cells = np.concatenate(labels)
        return (np.bincount(cells, np.concatenate(observable)) / np.bincount(cells))[
            other.count_model.state_symbols
        ]

    yield "metastable_states, 2", lambda: anew().metastable_states(2), lambda: other.pcca(2)
    yield "metastable_states, 5", lambda: anew().metastable_states(5), lambda: other.pcca(5)
    states, pcca = model.metastable_states(2), other.pcca(2)
    ours, sets = states.sets, pcca.sets
    yield "passage_time", lambda: model.passage_time(*ours), lambda: other.mfpt(*sets)
    yield "committor", lambda: model.committor([0], [1]), lambda: other.committor_forward([0], [1])
    yield (
        "pathways",
        lambda: states.pathways(0, 1),
        lambda: other.reactive_flux(*sets).coarse_grain(sets)[1].pathways(),
    )
    yield "weights", lambda: model.weights(labels), lambda: other.compute_trajectory_weights(labels)
    yield (
        "expectation",
        lambda: model.expectation(labels, observable),
        lambda: sum(map(np.dot, other.compute_trajectory_weights(labels), observable)),
    )
    yield (
        "correlation",
        lambda: model.correlation(labels, observable, range(1, 50)),
        lambda: other.correlation(cell_means(), maxtime=50),
    )
    yield (
        "chapman_kolmogorov",
        lambda: sm.chapman_kolmogorov(model, labels, states, STEPS),
        lambda: other.ck_test([estimated(labels, LAG * k) for k in STEPS], 2),
    )
    yield (
        "state_frames",
        lambda: sm.state_frames(states, labels),
        lambda: sample.indices_by_distribution(
            sample.compute_index_states(labels, other.count_model.state_symbols),
            pcca.metastable_distributions,
            10,
        ),
    )
    yield "assign", lambda: states.assign(labels)
    yield "passages", lambda: sm.passages(states, labels)


def gmtm(tics: Runs, folder: Path) -> Cases:
    fitted = sm.GMTM(LAG)
    yield "GMTM.fit", lambda: fitted.fit(tics)
    yield "GMTM.transform", lambda: fitted.transform(tics)
    yield "GMTM simulate", lambda: fitted.model_.simulate(sum(map(len, tics)))
    yield "GMTM states and passage times", lambda: fitted.model_.metastable_states(2).mfpt
    yield "bootstrap of GMTM", lambda: sm.bootstrap(fitted, tics, 100)
    yield "BayesianGMTM.fit, 6 Gaussians", lambda: sm.BayesianGMTM(LAG, 6).fit(tics)
    yield "save and load", lambda: (sm.save(fitted, folder / "m.npz"), sm.load(folder / "m.npz"))


def analysis(runs: Runs, folder: Path) -> Cases:
    results = []
    yield "analyze", lambda: results.append(sm.analyze(runs))
    yield "write_results", lambda: sm.write_results(results[0], folder / "results")
    for index, frames in enumerate(runs):
        np.save(folder / f"{index}.npy", frames)
    paths, out = sorted(folder.glob("*.npy")), folder / "a"
    yield "slowmodes inspect", lambda: process(*COMMAND, "inspect", *paths)
    yield "slowmodes analyze", lambda: process(*COMMAND, "analyze", *paths, "--out", out)
    yield (
        "slowmodes analyze --model msm",
        lambda: process(*COMMAND, "analyze", *paths, "--model", "msm", "--out", out),
    )
    yield "slowmodes apply", lambda: process(*COMMAND, "apply", out, *paths, "--out", folder / "b")


def files(n_frames: int, folder: Path) -> Cases:
    colvar = folder / "COLVAR"
    tables.write_colvar(colvar, n_frames)
    yield "read a COLVAR", lambda: sm.read(colvar), lambda: tables.with_pandas(colvar)
    paths, top = features.write_system(folder, 7, n_frames // 7, n_residues=12)

    def decoded() -> None:
        shutil.rmtree(folder / "features", ignore_errors=True)
        features.ours(paths, top)

    yield "read a peptide's torsions", decoded, lambda: features.plain_loop(paths, top)
    data = sm.read(paths, top=top)
    tica = sm.TICA(LAG, 3).fit(data)
    yield "to_plumed", lambda: sm.to_plumed(data, tica)
    frames = [(run, 400 * run // 7) for run in range(7)]
    yield "write_structures", lambda: sm.write_structures(data, frames, folder / "frames.pdb")
    yield "rank_features", lambda: sm.rank_features(paths, top=top)
    yield "slowmodes features", lambda: process(*COMMAND, "features", *paths, "--top", top, "--stride", 2)
    yield "simulate four wells", lambda: sm.systems.four_wells.simulate(n_frames)
