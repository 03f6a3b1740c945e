"""Times with units, and their conversion to frames."""

import math
import re
from dataclasses import dataclass
from numbers import Integral

from slowmodes.errors import InputError

Lag = int | str

SECONDS = {"fs": 1e-15, "ps": 1e-12, "ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}
_SPELLINGS = {"µs": "us", "μs": "us", "frame": "frames", "sec": "s"}
_TIME = re.compile(r"\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*([^\W\d_]+)\s*")


def parse_time(text: str, what: str = "time") -> tuple[float, str]:
    """Split "0.5 ns" into (0.5, "ns"). Any word is a unit, so an experiment can bring its own."""
    match = _TIME.fullmatch(text)
    if match is None or not math.isfinite(float(match[1])):
        raise InputError(f"The {what} {text!r} needs a number and a unit, as in '0.5ns' or '5frames'.")
    unit = _SPELLINGS.get(match[2].lower(), match[2].lower())
    return float(match[1]), unit if unit in SECONDS or unit == "frames" else match[2]


def convert(value: float, unit: str, target: str) -> float:
    if unit == target:
        return value
    if unit not in SECONDS or target not in SECONDS:
        raise InputError(f"Cannot convert {unit!r} to {target!r}. The known units are {', '.join(SECONDS)}.")
    return value * SECONDS[unit] / SECONDS[target]


def readable_unit(value: float, unit: str) -> str:
    """The unit in which `value` lies between 1 and 1,000."""
    if unit not in SECONDS or not 0 < value < math.inf:
        return unit
    return next((name for name in reversed(SECONDS) if convert(value, unit, name) >= 0.9995), "fs")


def format_time(value: float, unit: str) -> str:
    """Three digits in a readable unit: (8812, "ps") is "8.81 ns"."""
    shown = readable_unit(value, unit)
    text = f"{float(f'{convert(value, unit, shown):.3g}'):,.10g} {'µs' if shown == 'us' else shown}"
    return "1 frame" if text == "1 frames" else text


@dataclass(frozen=True)
class Clock:
    """The time between frames. Where it is unknown, time is counted in frames."""

    dt: float = 1.0
    unit: str = "frames"

    @classmethod
    def stated(cls, dt: str | float, unit: str | None) -> "Clock":
        """From an interval such as "100 ps", or a number and its unit."""
        if not isinstance(dt, str) and unit is None:
            raise InputError(f"The frame interval {dt} needs a unit, as in dt='100 ps'.")
        value, unit = parse_time(dt if isinstance(dt, str) else f"{float(dt)!r} {unit}", "frame interval")
        if value <= 0 or (unit == "frames" and value != 1):
            raise InputError(f"The frame interval must be a positive time, such as '100 ps', not {dt!r}.")
        return cls(value, unit)

    def frames(self, time: Lag, what: str = "lag", least: int = 1) -> int:
        """A time as a whole number of frames. An integer is frames already."""
        if isinstance(time, Integral) and not isinstance(time, bool):
            count = float(time)
        elif isinstance(time, str):
            count = self.in_frames(time, what)
        else:
            raise InputError(
                f"The {what} must be a whole number of frames or a time such as '0.5 ns', not {time!r}."
            )
        if count <= 0 and count < least:
            raise InputError(f"The {what} must be at least {least} frame(s), not {time!r}.")
        if abs(count - round(count)) > 1e-5 * count:
            unit = parse_time(str(time))[1]
            step = 1.0 if unit == "frames" else convert(self.dt, self.unit, unit)
            below = max(math.floor(count), least)
            raise InputError(
                f"The {what} {time} is not a multiple of the frame interval, {step:g} {unit}. "
                f"The nearest valid values are {below * step:g} {unit} and {(below + 1) * step:g} {unit}."
            )
        return round(count)

    def in_frames(self, text: str, what: str = "time") -> float:
        """A time with a unit as a number of frames, which need not be whole."""
        value, unit = parse_time(text, what)
        if unit == "frames":
            return value
        if self.unit == "frames":
            raise InputError(
                f"The {what} {text} is a time, but the data has no known frame interval. "
                f"Give the interval (--dt, or dt= in Python), or give the {what} in frames, as in '5frames'."
            )
        return convert(value, unit, self.unit) / self.dt

    def describe(self, frames: float) -> str:
        return format_time(frames * self.dt, self.unit)

    def agrees_with(self, other: "Clock") -> bool:
        comparable = self.unit == other.unit or {self.unit, other.unit} <= SECONDS.keys()
        return comparable and math.isclose(convert(other.dt, other.unit, self.unit), self.dt, rel_tol=1e-4)
