"""When the detector runs, and on how many pixels. It costs more than all the rest together."""

import math
from collections.abc import Sequence

from coopd.api import Box, Search, Size
from coopd.tracking.track import Track, stature

SIDES_PX = (320, 416, 512, 640, 800, 1024)
PERSON_PX = 80
"""The detector's picture is made just large enough to show the smallest person this tall."""
EMPTY_S = 60.0
"""Between passes on an empty, still scene."""
RESTLESS_S = 3.0
"""Between passes on a scene where something moves that has never proved to be a person."""
STILL_S = 5.0
SWEEP_S = 10.0
"""Between passes at full size while people are about, for anyone small whom motion hid."""
EAGER = 0.3
CROWD_PX = 220
SLACK_S = 0.02


class Schedule:
    def __init__(self, passes_per_s: float, max_side_px: int, size: Size) -> None:
        self._usual_s = 1 / passes_per_s
        self.largest_px = round(max_side_px * math.sqrt(min(max(size) / min(size), 2) * 3 / 4))
        self._sides = [side for side in SIDES_PX if side < max_side_px] + [self.largest_px]
        self._longest_px = max(size)
        self._last_s = self._swept_s = -math.inf
        self._fruitless = 0
        self._stirred = False

    def due(
        self, time_s: float, tracks: Sequence[Track], stirs: Sequence[Box], pace: float
    ) -> bool:
        waits_s = [self._patience_s(track, tracks) for track in tracks]
        self._stirred |= bool(stirs)
        if self._stirred:
            waits_s.append(RESTLESS_S)
        if stirs:
            cost = (self._side_for(tracks, stirs) / self._sides[-1]) ** 2
            share = max(cost, 1 if tracks else 0) / 2 * (2 if tracks else 1.5) ** self._fruitless
            waits_s.append(min(RESTLESS_S, self._usual_s * share))
        return (time_s - self._last_s + SLACK_S) * pace >= min(waits_s, default=EMPTY_S)

    def search(
        self, time_s: float, tracks: Sequence[Track], stirs: Sequence[Box], *, steady: bool
    ) -> Search:
        self._last_s = time_s
        regions = [track.box for track in tracks] + list(stirs)
        if not regions or time_s - self._swept_s >= SWEEP_S:
            self._swept_s = time_s
            return Search(self._sides[-1])
        return Search(self._side_for(tracks, stirs), regions if steady else ())

    def note(self, *, stirred: bool, newcomers: bool) -> None:
        """Motion that keeps proving to be nobody earns ever longer waits."""
        self._stirred = stirred and not newcomers
        if newcomers:
            self._fruitless = 0
        else:
            self._fruitless = min(self._fruitless + 1, 10) if stirred else self._fruitless // 2

    def _patience_s(self, track: Track, tracks: Sequence[Track]) -> float:
        if not track.confirmed:
            eager = track.belief > EAGER and track.last is track.first and not track.misses
            return self._usual_s * (0.5 if eager else 1)
        if track.search_due:
            return self._usual_s
        if track.unchanged:
            return EMPTY_S if track.inert else STILL_S
        if track.misses:
            return self._usual_s * min(track.misses, 3)
        near = any(track.box.shared_area(other.box) for other in tracks if other is not track)
        if track.blind_s or track.speed > 1.3 or abs(track.growth) > 0.3:
            return self._usual_s * (1 if near else 0.5)
        return self._usual_s * (1 if near or track.speed > 0.15 or abs(track.growth) > 0.08 else 2)

    def _side_for(self, tracks: Sequence[Track], stirs: Sequence[Box]) -> int:
        sizes_px = [stature(track.box) for track in tracks if not track.inert]
        # Motion shows only a part of a person, and the largest patch is the best guess at them.
        upright = [
            s for s in stirs if not sizes_px or (s.height > 1.3 * s.width and self._fruitless < 2)
        ]
        sizes_px += [1.5 * max(map(stature, stirs))] if upright else []
        needed = PERSON_PX * self._longest_px / min(sizes_px, default=math.inf)
        needed = max(needed, CROWD_PX * math.sqrt(len(sizes_px)))
        return next((side for side in self._sides if side >= needed), self._sides[-1])
