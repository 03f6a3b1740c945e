"""The `slowmodes` command. Commands import the numerical libraries only when they run."""

import sys
import warnings
from typing import Annotated

import typer

from slowmodes import __version__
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


app.command()(inspect)


def main() -> None:
    warnings.simplefilter("ignore", SlowmodesWarning)  # each command prints its notes itself
    try:
        app(prog_name="slowmodes")
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
