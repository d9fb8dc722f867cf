"""Matches what an analysis has found with what the store holds for the same time."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from coopd.store.marks import SAME_EVENT_S
from coopd.store.tombstones import PassageSpan


@dataclass(frozen=True, eq=False)
class Old:
    """A stored row, on the analysis's timeline."""

    row: Any
    visit: PassageSpan


def paired(
    records: Iterable[Any],
    olds: list[Old],
    likeness: Callable[[Any, Old], tuple[float, ...] | None],
) -> dict[int, Old]:
    """Match records to stored rows greedily, the most alike first. Keys are records' numbers."""
    waiting, near = sorted(olds, key=lambda old: -old.visit.start_s), list[Old]()
    fits = []
    for new in sorted(records, key=lambda each: each.start_s):  # A sweep, as a file may be long.
        end_s = math.inf if new.end_s is None else new.end_s
        while waiting and waiting[-1].visit.start_s <= end_s + SAME_EVENT_S:
            near.append(waiting.pop())
        near = [old for old in near if old.visit.end_s >= new.start_s - SAME_EVENT_S]
        fits += [(fit, new.number, old) for old in near if (fit := likeness(new, old))]
    pairs, taken = dict[int, Old](), set[Old]()
    for _, number, old in sorted(fits, key=lambda each: each[0], reverse=True):
        if number not in pairs and old not in taken:
            pairs[number] = old
            taken.add(old)
    return pairs
