"""Gathers the doubts of single frames into stretches that a person can look at."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from coopd.colours.assignment import Doubt, NumberedFrame

BRIDGE_S = 0.5
"""Doubts about the same people that are closer than this are one stretch."""


@dataclass(frozen=True)
class DoubtfulSpan:
    """A run of frames with doubts about the same person or pair."""

    first_frame: int
    last_frame: int
    start_s: float
    end_s: float
    person: int
    other: int | None
    reasons: tuple[str, ...]


def find_stretches(moments: Iterable[tuple[NumberedFrame, Sequence[Doubt]]]) -> list[DoubtfulSpan]:
    """Join the doubts into spans, in order of their start."""
    stretches: list[DoubtfulSpan] = []
    latest: dict[tuple[int, int | None], int] = {}
    for moment, doubts in moments:
        frame, time_s = moment.frame, moment.time_s
        for doubt in doubts:
            who = _pair(doubt)
            if who not in latest or time_s - stretches[latest[who]].end_s > BRIDGE_S:
                latest[who] = len(stretches)
                stretches.append(DoubtfulSpan(frame, frame, time_s, time_s, *who, ()))
            old = stretches[latest[who]]
            reasons = tuple(sorted({*old.reasons, doubt.reason}))
            stretches[latest[who]] = replace(old, last_frame=frame, end_s=time_s, reasons=reasons)
    return stretches


def _pair(doubt: Doubt) -> tuple[int, int | None]:
    if doubt.other is None:
        return doubt.person, None
    return min(doubt.person, doubt.other), max(doubt.person, doubt.other)
