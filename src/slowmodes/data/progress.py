"""Progress bars, for work that turns out to take a while."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from slowmodes import settings

T = TypeVar("T")

_PATIENCE = 0.5  # seconds; quicker work shows no bar and does not import Rich


def track(items: Iterable[T], label: str | None, total: int | None = None) -> Iterator[T]:
    """Yield `items`, with a bar on standard error. Work with no label has none."""
    wanted = settings.current().progress
    if wanted is None:
        wanted = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    remaining, began = iter(items), time.monotonic()
    for done, item in enumerate(remaining, 1):
        yield item
        if wanted and label and time.monotonic() - began > _PATIENCE:
            yield from _with_bar(remaining, label, total, done)


def _with_bar(items: Iterator[T], label: str, total: int | None, done: int) -> Iterator[T]:
    from rich import get_console
    from rich.progress import Progress

    console = get_console()  # one console, so that nested bars stack
    previous, console.stderr = console.stderr, True
    try:
        with Progress(console=console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(label, total=total, completed=done)
            for item in items:  # Rich's own `track` forgets `completed` in its last update
                yield item
                bar.advance(task)
    finally:
        console.stderr = previous
