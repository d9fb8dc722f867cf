"""Draws a file's results on its frames.

This is a second pass, after the analysis: labels show final verdicts and merged passages, and
drawing a skeleton for everyone cannot change what was decided.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from coopd.api import Box, Frame, Image, Person, Sampler, View
from coopd.api.readings import SKELETON, Skeleton
from coopd.api.toolkit import LatestWins
from coopd.engine.analysis import Analysis, Readers
from coopd.export.drawing import GREEN, GREY, RED, Canvas
from coopd.records import EventRecord, PassageRecord, Results
from coopd.tracking.results import Sighting

SKELETON_EVERY_S, IN_EVENT_EVERY_S = 0.5, 0.2
"""Skeletons are most of the work. In between, the last one moves along with its box."""
VERDICT_COLOURS = {"cooperative": GREEN, "non_cooperative": RED}


@dataclass
class _LastSkeleton(LatestWins):
    skeleton: Skeleton | None = None
    box: Box | None = None
    clock: Sampler = field(default_factory=Sampler)


def annotated(
    frames: Iterable[Frame],
    boxes: Mapping[int, Mapping[int, Box]],
    results: Results,
    view: View,
    models: Readers,
) -> Iterator[tuple[float, Image]]:
    """Each frame's time and picture. `boxes` is by frame index, then by passage."""
    reading = Analysis([], models, view)
    events: defaultdict[int | None, list[EventRecord]] = defaultdict(list)
    for event in results.events.values():
        events[event.passage].append(event)

    for frame in frames:
        canvas = Canvas(frame)
        canvas.zones(view.zones)
        canvas.lines(view.lines)
        sightings = [Sighting(n, n, box) for n, box in boxes.get(frame.index, {}).items()]
        for person in reading.people(frame, sightings):
            passage = results.passages[person.passage.number]
            kinds = [e.kind for e in events[passage.number] if _is_on(e, frame.time_s)]
            colour = RED if kinds else VERDICT_COLOURS.get(passage.verdict or "", GREY)
            canvas.box(person.box, colour)
            if skeleton := _skeleton(person, IN_EVENT_EVERY_S if kinds else SKELETON_EVERY_S):
                canvas.skeleton(skeleton)
            canvas.label([*kinds, *_caption(passage)], (person.box.x1, person.box.y1), colour)
        yield frame.time_s, canvas.image


def _is_on(event: EventRecord, time_s: float) -> bool:
    return event.start_s <= time_s and (event.end_s is None or time_s <= event.end_s)


def _caption(passage: PassageRecord) -> list[str]:
    lines = [f"#{passage.number} {passage.verdict or ''}".strip()]
    return [*lines, *passage.reasons] if passage.verdict == "non_cooperative" else lines


def _skeleton(person: Person, every_s: float) -> Skeleton | None:
    last = person.passage.state(_LastSkeleton)
    if last.clock.take(person.frame.time_s, every_s):
        last.skeleton, last.box = person.get(SKELETON), person.box
    if last.skeleton is None or last.box is None:
        return None
    shift = np.subtract(person.box.centre, last.box.centre, dtype=np.float32)
    return replace(last.skeleton, points=last.skeleton.points + shift)
