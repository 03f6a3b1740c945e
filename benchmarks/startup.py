"""Fresh processes on small jobs, where imports take most of the time, and the cost of first compiling."""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path
from unittest import mock

from benchmarks.common import COMMAND, Rows, process, race, timed
from benchmarks.tables import write_colvar

FRAMES = (
    "import numpy as np; x = np.random.default_rng(0).random((3000, 3)); labels = (20 * x[:, 0]).astype(int)"
)


def python(code: str) -> partial:
    return partial(process, sys.executable, "-W", "ignore", "-c", code)


def run() -> Rows:
    process(sys.executable, "-m", "compileall", "-q", Path(__file__).parents[1] / "src")
    ours = f"{FRAMES}; import slowmodes as sm"
    yield (
        "--help, against importing deeptime",
        *race(partial(process, *COMMAND, "--help"), python("import deeptime")),
        1,
    )
    peer = python(f"{FRAMES}; from deeptime.decomposition import TICA; TICA(lagtime=1).fit(x)")
    yield "import and fit tICA", *race(python(f"{ours}; sm.TICA(1).fit(x)"), peer), 1
    peer = python(
        f"{FRAMES}; import deeptime as dt; "
        "dt.markov.msm.MaximumLikelihoodMSM(lagtime=1).fit_fetch(labels).pcca(2)"
    )
    msm = python(f"{ours}; sm.MSM(1).fit_labels(labels).model_.metastable_states(2)")
    yield "import, fit an MSM and find its states", *race(msm, peer), 1

    with tempfile.TemporaryDirectory() as folder:
        for n_frames in (3_000, 70_000, 700_000):
            write_colvar(path := Path(folder, "COLVAR"), n_frames)
            reading = python(f"import slowmodes as sm; sm.read({str(path)!r})")
            peer = python(
                f"import pandas as pd; pd.read_csv({str(path)!r}, sep=r'\\s+', comment='#', header=None)"
            )
            yield f"import and read a COLVAR of {n_frames:,} rows, against pandas", *race(reading, peer), 1
        compiled = {
            "large table": reading,
            "GMTM": python(f"{ours}; sm.GMTM(1, 3).fit(x)"),
            "demo": partial(process, *COMMAND, "demo", "--out", Path(folder, "demo")),
        }
        for name, work in compiled.items():
            with mock.patch.dict(os.environ, NUMBA_CACHE_DIR=str(Path(folder, "compiled", name))):
                first, later = (timed(work)[1] for _ in range(2))
            yield f"first {name} after an installation: {first:.1f} s, then {later:.1f} s"
