"""The same pass on Dask workers, which are processes on this machine's loopback."""

import json
import os
import signal
import threading
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, LocalCluster
from distributed.protocol import pickle
from molecules import write_system
from samples import three_wells

import slowmodes as sm
from slowmodes.data import workers


@pytest.fixture(scope="module")
def client():
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """One long file, which has to be split."""
    np.save(path := tmp_path_factory.mktemp("long") / "run.npy", three_wells(40_000)[0])
    return sm.read(path)


@pytest.fixture(autouse=True)
def several_blocks():
    with sm.options(block_frames=10_000):
        yield


def test_results_equal_the_local_ones(make, client, data):
    local, remote = make(2).fit(data), make(2).fit(data, client=client)
    np.testing.assert_allclose(remote.timescales_[:2], local.timescales_[:2], rtol=1e-8)
    np.testing.assert_allclose(
        remote.transform(data, client=client)[0][:, :2], local.transform(data)[0][:, :2], atol=1e-6
    )


def test_only_statistics_travel(client, data, monkeypatch):
    sizes, real = [], workers.run_all

    def watched(function, tasks, label=None):
        for task, result in zip(tasks, real(function, tasks, label), strict=True):
            sizes.append(len(pickle.dumps((function, task, result))))
            yield result

    monkeypatch.setattr(workers, "run_all", watched)
    sm.TICA(2).fit(data, client=client)
    assert len(sizes) >= 4
    assert max(sizes) < 5000  # a block is 160,000 bytes


def test_killing_a_worker_mid_fit_changes_nothing(client, data, monkeypatch):
    expected, real, passes = sm.GMTM(2, 4, n_starts=1).fit(data), workers.run_all, []
    victim = next(iter(client.run(os.getpid).values()))

    def sabotaged(function, tasks, label=None):
        passes.append(label)
        if len(passes) == 12:  # the climb has begun, on blocks that the workers hold
            threading.Timer(0.002, os.kill, (victim, signal.SIGKILL)).start()
        return real(function, tasks, label)

    monkeypatch.setattr(workers, "run_all", sabotaged)
    found = sm.GMTM(2, 4, n_starts=1).fit(data, client=client)
    np.testing.assert_allclose(found.timescales_[:2], expected.timescales_[:2], rtol=1e-8)
    client.wait_for_workers(2)
    assert victim not in client.run(os.getpid).values()


def test_the_command_on_a_scheduler(client, command, tmp_path):
    paths, top = write_system(tmp_path, 2, 1500)
    summaries = []
    for out, more in (("there", ["--scheduler", client.scheduler.address]), ("here", [])):
        assert command("analyze", *paths, "--top", top, "--out", out, *more)[0] == 0
        summaries.append(json.loads(Path(out, "summary.json").read_text()))
    for key in ("timescales", "intervals", "mfpt"):
        np.testing.assert_allclose(summaries[0][key], summaries[1][key], rtol=1e-5)


def test_a_simulation_stays_on_this_machine(client):
    with sm.options(client=client):
        runs = sm.systems.double_well.simulate(100, 2)
    np.testing.assert_array_equal(runs[1], sm.systems.double_well.simulate(100, 2)[1])
