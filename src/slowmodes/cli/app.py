"""The `slowmodes` command. Commands import the numerical libraries only when they run."""

import atexit
import gc
import io
import signal
import sys
import warnings
from typing import Annotated

import typer

from slowmodes import __version__
from slowmodes.cli.analyze import analyze
from slowmodes.cli.apply import apply
from slowmodes.cli.demo import demo
from slowmodes.cli.features import features
from slowmodes.cli.inspect import inspect
from slowmodes.errors import InputError, SlowmodesWarning

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"slowmodes {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Slow processes, states and rates from molecular dynamics."""


for command in (analyze, inspect, features, apply, demo):
    app.command()(command)


def main() -> None:
    gc.set_threshold(100_000)  # a quarter of the time of the imports goes to collections that find nothing
    atexit.register(gc.freeze)  # and as much again at exit
    warnings.simplefilter("ignore", SlowmodesWarning)  # each command prints its notes itself
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # a queue's time limit cleans up as Ctrl-C does
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal may lack a sign, or a letter of a file's name
    try:
        app(prog_name="slowmodes")
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
