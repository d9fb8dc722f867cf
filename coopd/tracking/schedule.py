"""When the detector runs, and on how many pixels. It costs more than all the rest together."""

import math
from collections.abc import Sequence

from coopd.api import Box, Search, Size
from coopd.tracking.track import Track, stature

SIDES_PX = (320, 416, 512, 640, 800, 1024)
"""Under 320, DETR misses people however large they are."""
PERSON_PX = 80
"""The detector's picture is made just large enough to show the smallest person this tall."""
CROWD_PX = 160
"""It also grows with the square root of their number, or neighbours run together."""
GROUP = 3
"""From this many people, the detector is told how tall they are, and may use fewer rows."""

SCENERY_S = 60.0
STILL_S = 5.0
RESTLESS_S = 3.0
"""The longest waits between passes: with nobody alive in view, with everyone motionless, and
after motion that nobody explains."""
SWEEP_S = 10.0
"""Between passes at full size while people are about, for anyone small whom motion hid."""
SCAN_S = 1.5
"""Between looks everywhere, while the picture is too unsteady for motion to show newcomers."""
SLACK_S = 0.02

STROLL, RUN = 0.15, 1.3
"""Speeds in statures a second, from which a person is detected more often."""
APPROACH, RUSH = 0.05, 0.25
"""The same for someone coming head-on, as the growth of their box."""
PROMISING_BELIEF = 0.3
MAX_FRUITLESS = 10
CROSSING_SHARE = 0.8
"""Of the usual wait, while two boxes overlap."""
LEAVING_WIDTHS = 0.75
"""Someone who is lost with their middle this near a side has probably left."""


class Schedule:
    def __init__(self, passes_per_s: float, max_side_px: int, size: Size) -> None:
        aspect = min(max(size) / min(size), 2)
        self.largest_px = round(max_side_px * math.sqrt(aspect * 3 / 4))
        """Gives a picture of any shape as many pixels as `max_side_px` gives one of 4:3."""
        self._sides = [side for side in SIDES_PX if side < max_side_px] + [self.largest_px]
        self._usual_s = 1 / passes_per_s
        self._width_px, self._longest_px = size[0], max(size)
        self._last_s = self._swept_s = self._enlarged_s = self._scanned_s = -math.inf
        self._fruitless = 0
        self._stirred = False

    def due(
        self,
        time_s: float,
        tracks: Sequence[Track],
        stirs: Sequence[Box],
        pace: float,
        *,
        steady: bool,
    ) -> bool:
        """Whoever needs the detector soonest decides. `stirs` is motion that no track explains.

        While the picture is not `steady`, motion may be the camera's, and hurries nothing.
        """
        self._stirred |= bool(stirs)
        waits_s = [RESTLESS_S if self._stirred else SCENERY_S]
        waits_s += [self._patience_s(track, tracks, steady=steady) for track in tracks]
        if stirs and (steady or not tracks):
            waits_s.append(self._stirred_s(tracks, stirs))
        return (time_s - self._last_s + SLACK_S) * pace >= min(waits_s)

    def search(
        self, time_s: float, tracks: Sequence[Track], stirs: Sequence[Box], *, steady: bool
    ) -> Search:
        self._last_s = time_s
        regions = [track.box for track in tracks] + list(stirs)
        if not regions or time_s - self._swept_s >= SWEEP_S:
            self._swept_s = self._enlarged_s = time_s
            return Search(self.largest_px)
        side_px = self._side_for(tracks, stirs)
        least_px = _least_px(tracks)
        # Beside known people, small stirs are mostly shadows: not each is worth a larger picture.
        if any(track.confirmed and not track.inert for track in tracks):
            usual_px = self._side_for(tracks, ())
            if time_s - self._enlarged_s < RESTLESS_S:
                side_px = usual_px
            elif side_px > usual_px:
                self._enlarged_s, least_px = time_s, 0.0
        if not steady:
            regions = [track.box for track in tracks]
            if time_s - self._scanned_s >= SCAN_S:
                self._scanned_s, regions = time_s, []
        return Search(side_px, regions, least_px)

    def note(self, *, stirred: bool, newcomers: bool) -> None:
        """Take a pass's outcome. Motion that keeps proving to be nobody earns ever longer waits."""
        self._stirred = stirred and not newcomers
        if self._stirred:
            self._fruitless = min(self._fruitless + 1, MAX_FRUITLESS)
        else:
            self._fruitless = 0 if newcomers else self._fruitless // 2

    def _stirred_s(self, tracks: Sequence[Track], stirs: Sequence[Box]) -> float:
        """With people about, a pass is coming anyway, and most stirs are their shadows."""
        if tracks:
            return self._usual_s * 2.0 ** (self._fruitless - 1 + _all_nearby(stirs, tracks))
        cost = (self._side_for(tracks, stirs) / self.largest_px) ** 2
        return self._usual_s * cost / 2 * 1.5**self._fruitless

    def _patience_s(self, track: Track, tracks: Sequence[Track], *, steady: bool) -> float:
        if not track.confirmed:
            new = track.last is track.first and not track.misses
            return self._usual_s / (2 if new and track.belief > PROMISING_BELIEF else 1)
        if track.search_due:
            return self._usual_s
        if track.unchanged:
            return SCENERY_S if track.inert else STILL_S
        if track.misses:
            return self._usual_s * min(track.misses, 3)
        if not steady:
            return self._usual_s
        if any(track.box.shared_area(other.box) for other in tracks if other is not track):
            return self._usual_s * CROSSING_SHARE
        margin_px = LEAVING_WIDTHS * track.box.width
        lost = track.blind_s and margin_px < track.box.centre[0] < self._width_px - margin_px
        if lost or track.speed > RUN or abs(track.growth) > RUSH:
            return self._usual_s / 2
        return self._usual_s * (1 if track.speed > STROLL or abs(track.growth) > APPROACH else 2)

    def _side_for(self, tracks: Sequence[Track], stirs: Sequence[Box]) -> int:
        sizes_px = [stature(track.box) for track in tracks if not track.inert]
        if stirs and not (sizes_px and (self._fruitless > 1 or _all_nearby(stirs, tracks))):
            # Motion shows only a part of a person, and the largest patch is the best guess.
            sizes_px.append(1.5 * max(map(stature, stirs)))
        needed = PERSON_PX * self._longest_px / min(sizes_px, default=math.inf)
        needed = max(needed, CROWD_PX * math.sqrt(len(sizes_px)))
        return next((side for side in self._sides if side >= needed), self.largest_px)


def _least_px(tracks: Sequence[Track]) -> float:
    """The shortest of a group who are all on their feet. Whoever falls needs every pixel."""
    boxes = [track.box for track in tracks if not track.inert]
    falling = any(track.search_due for track in tracks) or any(b.width > b.height for b in boxes)
    return 0.0 if falling or len(boxes) < GROUP else min(box.height for box in boxes)


def _all_nearby(stirs: Sequence[Box], tracks: Sequence[Track]) -> bool:
    """Whether every stir is within a shadow's length of someone."""
    return all(
        any(math.dist(stir.centre, t.box.centre) < 1.2 * stature(t.box) for t in tracks)
        for stir in stirs
    )
