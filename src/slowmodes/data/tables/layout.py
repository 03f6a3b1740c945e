"""What a format says of its rows, and the interface through which it says so."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from slowmodes.data.angles import Range
from slowmodes.errors import InputError, Note


@dataclass(eq=False)
class Layout:
    """The rows under one header.

    roles: for each column None, or why it is no feature.
    separator: None for any white space.
    ignored: characters that count as white space.
    """

    names: list[str]
    roles: list[str | None]
    periodic: dict[str, Range] = field(default_factory=dict)
    time_unit: str | None = None
    named: bool = True
    separator: str | None = None
    decimal: str = "."
    ignored: bytes = b""


class Format(ABC):
    """Follows the comment lines of one file, and knows the layout of the rows that come next."""

    kind: str
    markers = b"#"  # a stretch with none of these bytes has no comment
    comments = re.compile(rb"#[^\n]*")
    preamble = 0  # lines of title and header that are not marked as comments
    ends_its_lines = True  # so a last line with no end was cut short

    def __init__(self, path: str) -> None:
        self.path = path
        self.current: Layout | None = None
        self.notes: list[Note] = []

    @abstractmethod
    def comment(self, text: str, line: int) -> bool:
        """Take in a comment, set `current` to None if the layout changes, and say if it is a header."""

    @abstractmethod
    def layout(self, rows: list[str], line: int) -> Layout:
        """The layout of the rows that begin with `rows`, at `line`."""


def fault(path: str, line: int, message: str) -> InputError:
    return InputError(f"{path}, line {line}: {message}")
