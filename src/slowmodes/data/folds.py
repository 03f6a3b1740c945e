"""Stretches of runs, and their division into folds and bootstrap units."""

import heapq
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from slowmodes.errors import InputError


class Stretch(NamedTuple):
    """Frames [start, stop) of a run, and with them every pair that begins there."""

    run: int
    start: int
    stop: int


Group = list[Stretch]


def whole(lengths: Sequence[int], lag: int = 0) -> Group:
    """Every frame that begins a pair."""
    return [Stretch(run, 0, length - lag) for run, length in enumerate(lengths) if length > lag]


def divide(lengths: Sequence[int], lag: int, n_groups: int, stretches_each: int = 1) -> list[Group]:
    """Share all pairs among at most `n_groups` groups of about equal size.

    Runs stay whole unless one would outweigh a group. Long runs are cut into `stretches_each` stretches a
    group, which are dealt out in turn so that each group sees early and late frames.
    """
    runs = whole(lengths, lag)
    share = sum(run.stop for run in runs) / n_groups
    stretches = []
    for run in runs:
        parts = round(run.stop / share * stretches_each) if run.stop > 1.5 * share else 1
        edges = sorted({run.stop * i // parts for i in range(parts + 1)})
        stretches += [Stretch(run.run, a, b) for a, b in pairwise(edges)]
    groups: list[Group] = [[] for _ in range(min(n_groups, len(stretches)))]
    sizes = [(0, index) for index in range(len(groups))]
    for stretch in stretches:
        size, index = sizes[0]
        groups[index].append(stretch)
        heapq.heapreplace(sizes, (size + stretch.stop - stretch.start, index))
    return groups


def folds(lengths: Sequence[int], lag: int, n_folds: int = 5) -> list[Group]:
    """Folds for held-out scores: whole runs, or long blocks where runs are few."""
    groups = divide(lengths, lag, n_folds, stretches_each=2)
    if len(groups) < 2:
        raise InputError("A held-out score needs at least two folds and two pairs of frames.")
    return groups


def part_of(group: Group, share: float, piece: int = 1000) -> Group:
    """About that share of a group, in pieces that are spread all through it."""
    if share >= 1:
        return group
    pieces = [
        Stretch(run, a, min(a + piece, stop)) for run, start, stop in group for a in range(start, stop, piece)
    ]
    return [each for index, each in enumerate(pieces) if index * share % 1 < share]
