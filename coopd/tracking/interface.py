"""What a tracker that needs a detector pass on every analysed frame has to provide."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from coopd.api import Detection, Frame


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
