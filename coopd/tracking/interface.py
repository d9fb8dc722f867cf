"""What a tracker that needs a detector pass on every analysed frame has to provide."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from coopd.api import Detection, Frame, PeopleDetector, Search
from coopd.tracking.candidates import distinct
from coopd.tracking.results import Sighting, TrackedFrame


@dataclass(frozen=True)
class Assignment:
    matched: Mapping[int, Detection]
    """This frame's detections, by the id of the confirmed track that each belongs to."""
    ended: tuple[int, ...] = ()
    """Tracks that were given up. Ids are never reused."""


class Tracker(Protocol):
    """One instance follows one stream."""

    def update(self, frame: Frame, detections: Sequence[Detection]) -> Assignment:
        """Take the next analysed frame. Its `time_s` is the only clock."""


def track_every_frame(
    frames: Iterable[Frame], detector: PeopleDetector, tracker: Tracker, side_px: int
) -> Iterator[TrackedFrame]:
    """Each track is a passage and a person of its own, with no gallery and no scenery."""
    numbers = itertools.count(1)
    passages: dict[int, int] = {}
    for frame in frames:
        found = distinct(detector.detect(frame, Search(side_px)), detector.confident_score)
        assignment = tracker.update(frame, found)
        passages |= {track: next(numbers) for track in assignment.matched if track not in passages}
        sightings = tuple(
            Sighting(passages[track], passages[track], each.box, skeleton=each.skeleton)
            for track, each in assignment.matched.items()
        )
        ended = tuple(passages.pop(track) for track in assignment.ended if track in passages)
        yield TrackedFrame(frame, sightings, ended=ended)
