"""Resident memory on data far larger than it, and on a solvated protein. Needs 31 GB of free disk."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import slowmodes as sm
from benchmarks.common import Rows, correlated, timed
from benchmarks.features import solvated_protein

GIGABYTES = 30
# The kernel's own record of the process's peak. getrusage would include that of the parent.
_PEAK = "print(next(line.split()[1] for line in open('/proc/self/status') if 'VmHWM' in line))"


def measured(code: str, cache: str) -> tuple[float, float]:
    """The seconds and the peak resident MB of a fresh Linux process."""
    command = [sys.executable, "-W", "ignore", "-c", f"import slowmodes as sm\n{code}\n{_PEAK}"]
    output, seconds = timed(
        lambda: subprocess.check_output(command, env={**os.environ, "SLOWMODES_CACHE": cache})
    )
    return seconds, int(output.split()[-1]) / 1000


def run() -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        frames = correlated(1_250_000, 100)
        for index in range(GIGABYTES):
            np.save(Path(folder, f"{index}.npy"), np.roll(frames, 1000 * index, axis=0))
        data = f"sm.read('{folder}/*.npy')"
        for name, estimator in [("TICA", "TICA(10, 4)"), ("KernelTICA", "KernelTICA(10, 4, max_rank=100)")]:
            seconds, peak = measured(f"sm.{estimator}.fit({data})", folder)
            yield f"{name} on {GIGABYTES} GB: {seconds:.0f} s, {peak:.0f} MB (at most 500)"
        seconds, peak = measured(f"sm.analyze({data}, 10, components=2, model='msm')", folder)
        yield f"analyze --model msm on {GIGABYTES} GB: {seconds:.0f} s, {peak:.0f} MB"

    with tempfile.TemporaryDirectory() as folder:
        for index, frames in enumerate(sm.systems.muller_brown.simulate(1_000_000, 20, dt=0.004)):
            np.save(Path(folder, f"{index:02}.npy"), frames)
        for pattern, millions in (("00.npy", 1), ("*.npy", 20)):
            seconds, peak = measured(f"sm.GMTM(25, 16).fit(sm.read('{folder}/{pattern}'))", folder)
            cost = f"{seconds / millions:.1f} µs a frame"
            yield f"GMTM on {millions} million frames: {cost}, {peak:.0f} MB (at most 2,000)"

    with tempfile.TemporaryDirectory() as folder:
        _, top = solvated_protein(Path(folder))
        job = f"sm.write_results(sm.analyze(sm.read('{folder}/*.xtc', top='{top}')), '{folder}/results')"
        for turn in ("first", "second"):
            seconds, peak = measured(job, folder)
            yield f"300 residues in water, {turn} analysis: {seconds:.0f} s, {peak:.0f} MB (at most 2,000)"
