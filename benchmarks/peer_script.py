"""The steps of `slowmodes analyze --model msm`, as an MDTraj and deeptime user would write them.

Usage: python peer_script.py OUT TOPOLOGY TRAJECTORY...
"""

import sys

import matplotlib.pyplot as plt
import mdtraj as md
import numpy as np
from deeptime import plots
from deeptime.clustering import KMeans
from deeptime.decomposition import TICA
from deeptime.markov import TransitionCountEstimator
from deeptime.markov.msm import BayesianMSM, MaximumLikelihoodMSM
from deeptime.util import energy2d
from deeptime.util.validation import implied_timescales


def main(out: str, top: str, *paths: str) -> None:
    plt.switch_backend("agg")
    topology, features = md.load_topology(top), []
    for path in paths:
        run = md.load(path, top=topology)
        angles = np.hstack([md.compute_phi(run)[1], md.compute_psi(run)[1]])
        features.append(np.hstack([np.cos(angles), np.sin(angles)]))
    tica = TICA(lagtime=5, dim=4).fit(features).fetch_model()
    tics = [tica.transform(run) for run in features]
    clusters = KMeans(100, max_iter=50, fixed_seed=1).fit(np.concatenate(tics)[::10]).fetch_model()
    labels = [clusters.transform(run) for run in tics]

    def counts(lag: int, mode: str) -> object:
        return TransitionCountEstimator(lag, mode).fit(labels).fetch_model().submodel_largest()

    scan = {
        lag: BayesianMSM(n_samples=100).fit(counts(lag, "effective")).fetch_model()
        for lag in (1, 2, 3, 5, 10, 20, 35, 50)
    }
    msm = scan[5].prior
    sets = msm.pcca(5).sets
    print([[scan[5].gather_stats("mfpt", A=a, B=b).mean for b in sets if b is not a] for a in sets])
    later = [MaximumLikelihoodMSM().fit(counts(5 * k, "sliding")).fetch_model() for k in range(1, 7)]

    plots.plot_implied_timescales(implied_timescales(list(scan.values()), n_its=6), ax=plt.subplots()[1])
    plt.savefig(f"{out}/implied_timescales.svg")
    plots.plot_ck_test(msm.ck_test(later, 5)).figure.savefig(f"{out}/chapman_kolmogorov.svg")
    weights = np.concatenate(msm.compute_trajectory_weights(labels))
    plots.plot_energy2d(energy2d(*np.concatenate(tics)[:, :2].T, weights=weights), ax=plt.subplots()[1])
    plt.savefig(f"{out}/free_energy.svg")


if __name__ == "__main__":
    main(*sys.argv[1:])
