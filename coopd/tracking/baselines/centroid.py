"""A centroid tracker, the simplest baseline: each track takes the nearest detection."""

import math
from collections.abc import Sequence

from coopd.api import Box, Frame
from coopd.api.backends import Detection
from coopd.numbering import Numbering
from coopd.tracking.baselines.dense import Assignment

REACH = 0.6
"""The farthest that a centre may move between two sightings, in the box's longer side."""


class CentroidTracker:
    """An `Associator` that matches greedily by the distance between box centres."""

    def __init__(self, confident_score: float, lost_s: float) -> None:
        self._confident_score = confident_score
        self._lost_s = lost_s
        self._ids = Numbering()
        self._last_seen: dict[int, tuple[float, Box]] = {}

    def update(self, frame: Frame, detections: Sequence[Detection]) -> Assignment:
        """The nearest pair is matched first, then the nearest of the rest, and so on."""
        known = self._last_seen
        ended = tuple(n for n, (seen_s, _) in known.items() if frame.time_s - seen_s > self._lost_s)
        for track in ended:
            del known[track]
        free = dict(enumerate(each for each in detections if each.score >= self._confident_score))
        pairs = sorted(
            (math.dist(box.centre, each.box.centre), track, at)
            for track, (_, box) in known.items()
            for at, each in free.items()
        )
        matched: dict[int, Detection] = {}
        for distance, track, at in pairs:
            _, box = known[track]
            if (
                track not in matched
                and at in free
                and distance <= REACH * max(box.width, box.height)
            ):
                matched[track] = free.pop(at)
        matched |= {next(self._ids): each for each in free.values()}
        known.update({track: (frame.time_s, each.box) for track, each in matched.items()})
        return Assignment(matched, ended)
