"""How the work is run. No setting here changes a result beyond rounding."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from slowmodes.errors import InputError, whole_number


@dataclass(frozen=True)
class Settings:
    """
    threads: worker threads; None is every core that the process may use.
    block_frames: frames in a block; None sizes blocks for the processor's cache.
    memory: bytes that one intermediate result may hold before it goes to disk.
    progress: show progress bars; None shows them on a terminal and in a notebook.
    client: a Dask client, to run every pass on its workers.
    """

    threads: int | None = None
    block_frames: int | None = None
    memory: int = 256_000_000
    progress: bool | None = None
    client: Any = None

    def __post_init__(self) -> None:
        for name in ("threads", "block_frames"):
            if (value := getattr(self, name)) is not None:
                whole_number(name, value)
        if not (isinstance(self.memory, Real) and self.memory >= 0):
            raise InputError(f"memory must be a number of bytes, not {self.memory!r}.")


_current: ContextVar[Settings] = ContextVar("slowmodes_settings", default=Settings())  # noqa: B039 (frozen)


def current() -> Settings:
    return _current.get()


@contextmanager
def options(**changes: Any) -> Iterator[None]:
    """Change `Settings` within a `with` block: `with sm.options(threads=4): ...`."""
    token = _current.set(replace(current(), **changes))
    try:
        yield
    finally:
        _current.reset(token)


def running_on(client: Any) -> Any:
    """The context for a `client=` argument, where None leaves the present choice alone."""
    return nullcontext() if client is None else options(client=client)
