"""How slowmodes says that something is wrong: an error for bad input, a note for a doubtful result."""

import warnings
from dataclasses import dataclass
from numbers import Integral

_ROUTINE = {
    "columns_left_out",
    "could_join",
    "dropped_frames",
    "joined",
    "no_interval",
    "repeated_frames",
    "reweighted",
    "stride",
}


class InputError(ValueError):
    """Input that cannot be used. The message names the cause; the command prints it and exits 2."""


@dataclass(frozen=True)
class Note:
    """Something the user should know, with a stable code for programs and a message for people."""

    code: str
    message: str

    @property
    def routine(self) -> bool:
        """Whether it only says what was done, and casts no doubt on a result."""
        return self.code in _ROUTINE

    def warn(self) -> None:
        warnings.warn(SlowmodesWarning(self.message), stacklevel=3)


class SlowmodesWarning(UserWarning):
    """A `Note`, raised as a Python warning."""


def whole_number(name: str, value: object, least: int = 1) -> int:
    """Return a setting that must be an integer of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def index_below(name: str, value: object, count: int) -> int:
    """Return the number of one of `count` things."""
    if (index := whole_number(name, value, least=0)) >= count:
        raise InputError(f"{name} is {index}, but there are only {count}, numbered from 0.")
    return index


def one_of(name: str, value: object, *allowed: object) -> None:
    """Check a setting that has a few named values."""
    if value not in allowed:
        raise InputError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}.")


def printable(text: str) -> str:
    """Names come from files, and must not carry control characters into a terminal or a label."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)
