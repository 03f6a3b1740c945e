"""The quick way through regular rows. It gives up on anything else, and the line-by-line reader decides.

pandas' parser pads short rows and ignores long ones when it reads only some columns. Checking for those
beside it is slower than pandas alone, while one compiled pass does both in less time.
"""

from fractions import Fraction

import numpy as np
from numba import njit

from slowmodes.arrays import Array

SKIP, LABEL = -1, -2  # in place of the position that a column's values go to

_REACH = 250
_EXACT = [Fraction(10) ** k for k in range(-_REACH, _REACH + 1)]
_POWERS = np.array([(float(power), float(power - Fraction(float(power)))) for power in _EXACT])
_NEWLINE, _SPACE, _TAB, _QUOTE, _PLUS, _MINUS, _ZERO, _NINE, _E = b'\n \t"+-09e'


@njit(cache=True, nogil=True)
def read_rows(text: Array, separator: int, decimal: int, targets: Array, values: Array, labels: Array) -> int:
    """Fill `values` and `labels`, and return the number of rows, or -1 on meeting anything irregular.

    text: bytes that end with a newline, which stops every loop here. separator: -1 for white space.
    targets: for each column, its place in `values`, SKIP or LABEL.
    """
    at = row = 0
    while at < len(text):
        at = _after_blanks(text, at, separator)
        if text[at] != _NEWLINE:
            for column in range(len(targets)):
                if column and separator >= 0:
                    if text[at] != separator:
                        return -1
                    at = _after_blanks(text, at + 1, separator)
                elif text[at] == _NEWLINE:
                    return -1
                quoted = text[at] == _QUOTE
                start = at = at + quoted
                if targets[column] >= 0:
                    values[row, targets[column]], at = _number(text, at, decimal)
                    if at < 0:
                        return -1
                else:
                    at = _end_of_cell(text, at, _QUOTE if quoted else separator)
                    if targets[column] == LABEL:
                        if at - start > labels.shape[1]:
                            return -1
                        for offset in range(at - start):
                            labels[row, offset] = text[start + offset]
                if quoted and text[at] != _QUOTE:
                    return -1
                at += quoted
                if separator < 0 and not (text[at] == _SPACE or text[at] == _TAB or text[at] == _NEWLINE):
                    return -1
                at = _after_blanks(text, at, separator)
            if text[at] != _NEWLINE:
                return -1
            row += 1
        at += 1
    return row


@njit(inline="always")
def _byte(text: Array, at: int) -> int:
    return text[np.uint64(at)]  # an unsigned index spares the test for a negative one


@njit(inline="always")
def _after_blanks(text: Array, at: int, separator: int) -> int:
    while _byte(text, at) == _SPACE or (_byte(text, at) == _TAB and separator != _TAB):
        at += 1
    return at


@njit(inline="always")
def _end_of_cell(text: Array, at: int, stop: int) -> int:
    if stop < 0:
        while _byte(text, at) > _SPACE:
            at += 1
    else:
        while _byte(text, at) != stop and _byte(text, at) != _NEWLINE:
            at += 1
    return at


@njit(inline="always")
def _number(text: Array, at: int, decimal: int) -> tuple[float, int]:
    """The number that starts at `at` and where it ends, which is -1 if there is none."""
    negative = _byte(text, at) == _MINUS
    at += negative or _byte(text, at) == _PLUS
    whole, start = 0, at
    at, whole, taken = _digits(text, at, whole)
    power, found = at - start - taken, at > start
    if _byte(text, at) == decimal:
        start = at + 1
        at, whole, taken = _digits(text, start, whole)
        power, found = power - taken, found and at > start
    if _byte(text, at) | 32 == _E:
        sign = -1 if _byte(text, at + 1) == _MINUS else 1
        start = at + 1 + (sign < 0 or _byte(text, at + 1) == _PLUS)
        at, exponent, _ = _digits(text, start, 0)
        power, found = power + sign * exponent, found and at > start
    if not found or abs(power) > _REACH:
        return 0.0, -1
    value = _scaled(whole, power)
    return -value if negative else value, at


@njit(inline="always")
def _digits(text: Array, at: int, whole: int) -> tuple[int, int, int]:
    """Append digits to `whole` while it has room. Return their end, the result and how many went in."""
    taken = 0
    while _ZERO <= _byte(text, at) <= _NINE:
        if whole < 4 * 10**17:
            whole, taken = 10 * whole + (np.int64(_byte(text, at)) - _ZERO), taken + 1  # type: ignore[assignment]
        at += 1
    return at, whole, taken


@njit
def _scaled(whole: int, power: int) -> float:
    """whole × 10^power, rounded once, so that a double written in full comes back as it was."""
    high = float(whole)
    if whole < 2**53 and -22 <= power <= 0:  # both factors are exact
        return high / _POWERS[_REACH - power, 0]
    scale, scale_error = _POWERS[_REACH + power, 0], _POWERS[_REACH + power, 1]
    (a, b), (c, d), product = _halves(high), _halves(scale), high * scale
    error = (a * c - product) + a * d + b * c + b * d  # Dekker's exact product
    return product + (error + high * scale_error + (whole - int(high)) * scale)


@njit
def _halves(value: float) -> tuple[float, float]:
    spread = (2.0**27 + 1) * value
    upper = spread - (spread - value)
    return upper, value - upper
