"""Finds an event's subject in its footage. A file has no stored boxes, so it is tracked again."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from coopd.api import Box, Frame, Size
from coopd.engine.pipeline import Pipeline
from coopd.export.events import EventFootage
from coopd.export.trails import Trails
from coopd.records import PassageRecord, Results
from coopd.store import queries
from coopd.store.queries import Fields, Filter

LEAD_S = 10.0
"""Tracking begins this long before the passage, and ends as long after it."""
MAX_LEAD_S = 60.0
"""Or this far from the footage that is wanted, if the passage lasts longer."""
SAME_S = 0.15
"""Two passages that fit a stored one this nearly equally well cannot be told apart."""
MISFIT_S = 3.0
"""The penalty for a passage that lacks the event. A misfit over twice this is someone else."""
MAX_GAP_S = 0.25
"""A frame that is further than this from any box of theirs gets none."""


@dataclass(frozen=True)
class Subject:
    """The person whom an event is about, as boxes for any frame."""

    candidates: int
    """1, or 0 if they were not found again, or more if others came and went with them."""
    boxes: Callable[[Frame], list[Box]]


def find_subject(footage: EventFootage, start_s: float, end_s: float) -> Subject:
    """The event's subject over a span: from its clip's boxes, or by tracking its files again."""
    if footage.clip:
        rows = np.array(footage.clip.boxes).reshape(-1, 5)
        rows[:, 0] += footage.clip.started_at - footage.origin
        return _interpolated([rows] if len(rows) else [])
    passage_id = footage.event["passage"]
    stored = passage_id and next(queries.passages(footage.db, Filter(passage=passage_id)), None)
    return _tracked_again(footage, stored, start_s, end_s) if stored else _interpolated([])


def _tracked_again(footage: EventFootage, stored: Fields, start_s: float, end_s: float) -> Subject:
    event = footage.event
    arrived_s = datetime.fromisoformat(stored["started_at"]).timestamp() - footage.origin
    left_s = arrived_s + stored["end_s"] - stored["start_s"]
    since_s = max(arrived_s - LEAD_S, start_s - MAX_LEAD_S)
    until_s = min(left_s + LEAD_S, end_s + MAX_LEAD_S)
    zero_s = max(since_s, footage.parts(since_s, until_s)[0].offset_s)
    trails, places = Trails(), dict[int, tuple[float, Size]]()

    def from_zero() -> Iterator[Frame]:
        """A stream's time starts at 0."""
        for frame in footage.frames(since_s, until_s):
            places[frame.index] = frame.time_s, frame.size
            yield frame.at(frame.index, max(frame.time_s - zero_s, 0.0))

    pipeline, origin = Pipeline(footage.config), footage.origin + zero_s
    results = Results.of(
        pipeline.run(from_zero(), event["source"], watch=trails.add, origin=origin)
    )

    def misfit_s(passage: PassageRecord) -> float:
        theirs = (e for e in results.events.values() if e.passage == passage.number)
        lags_s = (
            abs(zero_s + e.start_s - event["start_s"]) for e in theirs if e.kind == event["kind"]
        )
        return (
            abs(zero_s + passage.start_s - max(arrived_s, zero_s))
            + abs(zero_s + passage.end_s - min(left_s, until_s))
            + float(min([*lags_s, MISFIT_S]))
        )

    misfits_s = {number: misfit_s(passage) for number, passage in results.passages.items()}
    limit_s = min(min(misfits_s.values(), default=0) + SAME_S, 2 * MISFIT_S)
    tracks = defaultdict(list)
    for index, boxes in trails.by_frame({n for n, s in misfits_s.items() if s <= limit_s}).items():
        time_s, (width, height) = places[index]
        for number, box in boxes.items():
            tracks[number].append((time_s, *box.scaled(1 / width, 1 / height).xyxy))
    return _interpolated([np.array(track) for track in tracks.values()])


def _interpolated(tracks: Sequence[NDArray[np.float64]]) -> Subject:
    """Each track has a row for each moment: its time, then a box in fractions of the picture."""

    def boxes(frame: Frame) -> list[Box]:
        return [
            Box(*(np.interp(frame.time_s, t[:, 0], edge) for edge in t.T[1:])).scaled(*frame.size)
            for t in tracks
            if np.abs(t[:, 0] - frame.time_s).min() <= MAX_GAP_S
        ]

    return Subject(len(tracks), boxes)
