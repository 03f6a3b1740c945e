"""Whole processes on the pentapeptide, each with an empty feature cache, against `peer_script.py`."""

import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

from benchmarks.common import COMMAND, NO_DATA, PENTAPEPTIDE, Rows, pentapeptide, process, race


def run() -> Rows:
    if not PENTAPEPTIDE.is_dir():
        yield NO_DATA
        return
    paths, top = pentapeptide()

    def analyze(*options: str) -> None:
        with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, SLOWMODES_CACHE=folder):
            process(*COMMAND, "analyze", *paths, "--top", top, "--out", f"{folder}/results", *options)

    def script() -> None:
        with tempfile.TemporaryDirectory() as folder:
            process(sys.executable, "-P", Path(__file__).with_name("peer_script.py"), folder, top, *paths)

    msm, default, theirs = race(lambda: analyze("--model", "msm"), analyze, script, repeats=1)
    yield "analyze --model msm", msm, theirs, 2
    yield "analyze, with all three models", default, theirs, 0.33
