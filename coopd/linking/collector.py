"""Sums a stream's tracked frames up as tracklets."""

import uuid
from collections import deque
from dataclasses import dataclass, field

from coopd.api import Frame
from coopd.api.toolkit import Floats
from coopd.linking.parameters import LINKING
from coopd.linking.tracklet import Footprint, Tracklet, packed
from coopd.tracking.results import Sighting, TrackedFrame

MAX_FOOTPRINTS = 300
"""The latest of one passage: about two minutes."""


@dataclass
class _Sums:
    start_s: float
    end_s: float = 0.0
    person: int = 0
    views: int = 0
    colour_views: int = 0
    vectors: dict[str, Floats] = field(default_factory=dict)
    path: deque[Footprint] = field(default_factory=lambda: deque(maxlen=MAX_FOOTPRINTS))

    def see(self, seen: Sighting, frame: Frame) -> None:
        self.end_s, self.person = frame.time_s, seen.person
        if view := seen.descriptor:
            self.views, self.colour_views = self.views + 1, self.colour_views + view.in_colour
            self._add({"colours": view.colours.bands**2, **view.embeddings})
        box, (width, height) = seen.box, frame.size
        is_due = not self.path or frame.time_s - self.path[-1][0] >= LINKING.step_s * 2 / 3
        margin = LINKING.edge_margin * height
        if is_due and min(box.x1, width - box.x2, height - box.y2) > margin:
            feet = box.centre[0] / height, box.y2 / height
            self.path.append((frame.time_s, *feet, box.height / height))

    def absorb(self, other: _Sums) -> None:
        self.start_s, self.end_s = min(self.start_s, other.start_s), max(self.end_s, other.end_s)
        self.views += other.views
        self.colour_views += other.colour_views
        self._add(other.vectors)
        self.path = deque(sorted([*self.path, *other.path]), MAX_FOOTPRINTS)

    def _add(self, vectors: dict[str, Floats]) -> None:
        self.vectors |= {name: self.vectors.get(name, 0) + each for name, each in vectors.items()}


class TrackletCollector:
    """Accumulates each passage's mean appearance descriptor and floor path, for one stream."""

    def __init__(self) -> None:
        self._stream = uuid.uuid4().hex
        self._sums: dict[int, _Sums] = {}
        self._changed: set[int] = set()
        self._ended: set[int] = set()

    def add(self, tracked: TrackedFrame) -> None:
        """Add a frame's merges, sightings and endings."""
        for absorbed, kept in tracked.merged:
            if gone := self._sums.pop(absorbed, None):
                self._sums.setdefault(kept, _Sums(gone.start_s, person=kept)).absorb(gone)
        for seen in (each for each in tracked.sightings if not each.scenery):
            self._sums.setdefault(seen.passage, _Sums(tracked.frame.time_s)).see(
                seen, tracked.frame
            )
            self._changed.add(seen.passage)
        self._changed.update(tracked.ended)
        self._ended.update(tracked.ended)

    def take(self, origin: float) -> list[Tracklet]:
        """The tracklets changed since the last call. `origin` is the Unix time of stream time 0."""
        changed = [
            Tracklet(
                number,
                f"{self._stream} {sums.person}",
                origin + sums.start_s,
                origin + sums.end_s,
                sums.views,
                2 * sums.colour_views > sums.views,
                {name: packed(total / sums.views) for name, total in sums.vectors.items()},
                [(origin + time_s, x, y, height) for time_s, x, y, height in sums.path],
            )
            for number, sums in self._sums.items()
            if number in self._changed
        ]
        self._sums = {n: sums for n, sums in self._sums.items() if n not in self._ended}
        self._changed, self._ended = set(), set()
        return changed
