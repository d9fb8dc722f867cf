"""From a gate's attempts to an outcome for each passage."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from coopd.feedback import matching
from coopd.feedback.log import Attempt, Unmatched
from coopd.store import outcomes
from coopd.store.database import Connection

NO_PASSAGE = "nobody was in view at that time"
NO_CLOCK = "no error of the gate's clock makes it fit the passages; give --clock-ahead"


@dataclass
class Matched:
    """The result of matching a gate's log to passages."""

    accepted: dict[int, bool] = field(default_factory=dict)
    """By passage. Whoever got in on any attempt was accepted."""
    unmatched: list[Unmatched] = field(default_factory=list)
    clock_ahead_s: dict[str, float] = field(default_factory=dict)
    """By source, at the log's end."""


def match_attempts(
    db: Connection, attempts: Sequence[Attempt], names: Mapping[str, str], ahead_s: float | None
) -> Matched:
    """Match each attempt to a passage of its source.

    `names` gives coopd's source for each of the log's, or under "" for all the others. `ahead_s` is
    how far the gate's clock is ahead; with `None`, that is searched for.
    """
    known = outcomes.sources(db)
    spellings = {name.casefold(): name for name in known}
    renamed = {door.casefold(): name for door, name in names.items()}
    result, by_source = Matched(), defaultdict(list)
    for attempt in sorted(attempts, key=lambda each: each.moment):
        name = renamed.get(attempt.source.casefold()) or renamed.get("") or attempt.source
        name = known[0] if not name and len(known) == 1 else name
        if source := name if name in known else spellings.get(name.casefold()):
            by_source[source].append(attempt)
        else:
            why = f"there are no passages of {name[:40]}" if name else "it names no source"
            result.unmatched.append(Unmatched(attempt.line, f"{why}; give --source"))
    for source, its in by_source.items():
        for part in matching.stretches([attempt.moment for attempt in its]):
            _match_stretch(db, source, its[part], ahead_s, result)
    return result


def _match_stretch(
    db: Connection, source: str, attempts: Sequence[Attempt], ahead_s: float | None, into: Matched
) -> None:
    expected_s = into.clock_ahead_s.get(source, 0.0) if ahead_s is None else ahead_s
    moments = np.array([attempt.moment for attempt in attempts])
    since, until = moments[[0, -1]] - expected_s + [-matching.FAR_S, matching.FAR_S]
    stays = outcomes.stays(db, source, since, until)
    alignment = matching.align(moments, stays, expected_s, search=ahead_s is None)
    if alignment is None:
        into.unmatched += (Unmatched(a.line, NO_CLOCK if stays else NO_PASSAGE) for a in attempts)
        return
    into.clock_ahead_s[source] = alignment.offset_s
    for attempt, stay in zip(attempts, matching.assign(moments, stays, alignment), strict=True):
        if stay is None:
            into.unmatched.append(Unmatched(attempt.line, NO_PASSAGE))
        else:
            into.accepted[stay.passage] = attempt.accepted or into.accepted.get(stay.passage, False)
