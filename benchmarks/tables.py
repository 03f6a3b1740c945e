"""Reading a large COLVAR, against pandas.read_csv of the same columns."""

import io
import tempfile
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pandas as pd

import slowmodes as sm
from benchmarks.common import Rows, race

NAMES = ["time", "phi", "psi", *(f"d{i}" for i in range(17))]
SCALES = [np.pi, np.pi, *[2.0] * 17]


def run(megabytes: int = 500, repeats: int = 3) -> Rows:
    """Ours includes checking every row."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "COLVAR"
        write_colvar(path, megabytes * 5150)
        for columns in (NAMES[1:3], NAMES[1:]):
            ours = partial(sm.read, path, columns=columns)
            peer = partial(with_pandas, path, columns)
            np.testing.assert_allclose(ours()[0], peer().to_numpy(), rtol=1e-14)
            times = race(ours, peer, repeats=repeats)
            yield (
                f"{megabytes} MB COLVAR, {len(columns)} of 20 columns",
                times[0],
                times[1],
                1.0,
            )


def write_colvar(path: Path, n_frames: int) -> None:
    """A row takes about 194 bytes."""
    text = io.StringIO()
    np.savetxt(text, np.random.default_rng(0).uniform(-1, 1, (5000, len(NAMES) - 1)) * SCALES, fmt="%f")
    rows = islice(cycle(text.getvalue().splitlines(keepends=True)), n_frames)
    with path.open("w") as file:
        file.write(f"#! FIELDS {' '.join(NAMES)}\n")
        file.writelines(f"#! SET min_{name} -pi\n#! SET max_{name} pi\n" for name in ("phi", "psi"))
        file.writelines(f" {0.2 * n:f} {row}" for n, row in enumerate(rows))


def with_pandas(path: Path, columns: list[str] = NAMES[1:]) -> pd.DataFrame:
    return pd.read_csv(path, sep=r"\s+", comment="#", names=NAMES, usecols=columns)
