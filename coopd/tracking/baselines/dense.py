"""Tracking by detection in its plain form: detect on every frame, then associate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from coopd.api import Frame
from coopd.api.backends import Detection, PeopleDetector, Search
from coopd.numbering import Numbering
from coopd.perception.suppression import distinct_people
from coopd.tracking.results import Sighting, TrackedFrame


@dataclass(frozen=True)
class Assignment:
    """An associator's result for one frame."""

    matched: Mapping[int, Detection]
    """This frame's detections, by the id of the confirmed track that each belongs to."""
    ended: tuple[int, ...] = ()
    """Tracks that were given up. Ids are never reused."""


class Associator(Protocol):
    """The association step of a baseline: gives each frame's detections their track ids."""

    def update(self, frame: Frame, detections: Sequence[Detection]) -> Assignment: ...


class DenseTracker:
    """A `Tracker` in which each track is a passage and a person, and no frame is held back."""

    def __init__(self, detector: PeopleDetector, associator: Associator, side_px: int) -> None:
        self._detector, self._associator, self._search = detector, associator, Search(side_px)
        self._numbers = Numbering()
        self._passages: dict[int, int] = {}

    def update(self, frame: Frame, pace: float = 1.0) -> list[TrackedFrame]:
        found, passages = self._detector.detect(frame, self._search), self._passages
        found = distinct_people(found, self._detector.confident_score)
        assignment = self._associator.update(frame, found)
        passages |= {new: next(self._numbers) for new in assignment.matched if new not in passages}
        sightings = tuple(
            Sighting(passages[track], passages[track], each.box, skeleton=each.skeleton)
            for track, each in assignment.matched.items()
        )
        ended = tuple(passages.pop(track) for track in assignment.ended if track in passages)
        return [TrackedFrame(frame, sightings, ended=ended)]

    def flush(self) -> list[TrackedFrame]:
        return []
