"""Two Dask workers against one on input that is bound by decoding, and the traffic and overhead of a pass."""

import os
import shutil
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
from distributed import Client, LocalCluster
from distributed.protocol import pickle

import slowmodes as sm
from benchmarks.common import Rows, correlated, race, timed
from benchmarks.features import solvated_protein
from slowmodes.data import workers


def local(n_workers: int) -> LocalCluster:
    return LocalCluster(n_workers=n_workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


def run() -> Rows:
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, SLOWMODES_CACHE=f"{folder}/cache"),
    ):
        paths, top = solvated_protein(Path(folder), n_runs=1, n_frames=8000)
        seconds = []
        for n_workers in (1, 2):
            with local(n_workers) as cluster, Client(cluster) as client:
                times = []
                for _ in range(3):  # the first also starts the workers' libraries
                    shutil.rmtree(f"{folder}/cache", ignore_errors=True)
                    data = sm.read(paths, top=top, features="backbone:resid 140 to 160")
                    times.append(timed(lambda data=data: sm.TICA(5, 2).fit(data, client=client))[1])
                seconds.append(min(times))
        yield "one solvated file, two workers against one", seconds[1], seconds[0], 1.7

        np.save(path := f"{folder}/features.npy", correlated(2_000_000, 100, np.float32))
        with local(2) as cluster, Client(cluster) as client:
            yield traffic(sm.read(path), client)


def traffic(data: sm.Trajectories, client: Client) -> str:
    sent, received, run_all = [], [], workers.run_all

    def watched(function, tasks, label=None):
        sent.extend(len(pickle.dumps((function, task))) for task in tasks)
        for result in run_all(function, tasks, label):
            received.append(len(pickle.dumps(result)))
            yield result

    with mock.patch.object(workers, "run_all", watched):
        sm.TICA(10, 4).fit(data, client=client)
    there, here = race(lambda: sm.TICA(10, 4).fit(data, client=client), lambda: sm.TICA(10, 4).fit(data))
    with sm.options(client=client):
        [idle] = race(lambda: list(run_all(abs, range(200))))
    return (
        f"tICA pass over 800 MB: {len(sent)} tasks, each {np.mean(sent) / 1e3:.1f} kB out and "
        f"{np.mean(received) / 1e3:.0f} kB back; {there:.2f} s on two workers, {here:.2f} s on two threads; "
        f"an empty task costs {idle / 200 * 1e3:.1f} ms"
    )
