import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from samples import ESTIMATORS

import slowmodes as sm
from slowmodes.cli.app import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["SLOWMODES_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def shared():
    """The folder of public data, which is not part of the project."""
    if not SHARED.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return SHARED


@pytest.fixture(scope="session")
def pentapeptide(shared):
    folder = shared / "pentapeptide"
    return sm.read(sorted(folder.glob("*.xtc")), top=next(folder.glob("*.pdb")))


@pytest.fixture(scope="session")
def pentapeptide_tics(pentapeptide):
    return sm.TICA("0.5 ns", 4).fit_transform(pentapeptide)


@pytest.fixture(params=ESTIMATORS)
def make(request):
    """Each of the four estimators in turn, as a function of the lag."""
    return ESTIMATORS[request.param]


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Run the command in `tmp_path`. Returns its exit status, its output and its errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["slowmodes", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return command
