"""The options that several commands share beyond their input: the lag, the output folder, the cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from slowmodes import settings
from slowmodes.cli.inputs import option
from slowmodes.data.units import parse_time
from slowmodes.errors import InputError

Out = Annotated[Path, option("--out", "DIR", "The folder for the results.")]
Lag = Annotated[str | None, option("--lag", "TIME", "With a unit, as in 0.5ns or 5frames.")]
Scheduler = Annotated[str | None, option("--scheduler", "ADDRESS", "Run on this Dask cluster.")]


def check_times(*lags: str | None) -> None:
    """A slip in an option should not wait for the files to be read."""
    for lag in lags:
        if lag is not None:
            parse_time(lag, "lag")


@contextmanager
def on(scheduler: str | None) -> Iterator[None]:
    if scheduler is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask. Install slowmodes with its `dask` extra.") from error
    try:
        client = Client(scheduler, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from error
    with client, settings.options(client=client):
        yield
