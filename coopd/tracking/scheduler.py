"""The detector's scheduler: which frames are read, when it runs, and on how many pixels.

The detector costs more than all the rest together. It runs when a track's uncertainty, or motion
that no track explains, asks for it.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from coopd.api import Box, Frame, Image, Size
from coopd.api.backends import DetectorProfile, Search
from coopd.api.timing import SLACK_S
from coopd.tracking import faces
from coopd.tracking.geometry import stature
from coopd.tracking.lifecycle import is_passing_under, walking_speeds
from coopd.tracking.parameters import Parameters
from coopd.tracking.track import State, Track

USUAL, HURRIED = 1, 2
"""Urgencies. Each is a multiple of the detector's usual rate."""


class MotionGate:
    """Frame differencing on a thumbnail: the cheapest test of whether a scene has changed."""

    def __init__(self, parameters: Parameters) -> None:
        self._p = parameters
        self._reference: Image | None = None
        self._tested_s = self._opened_s = -math.inf

    def opens(self, frame: Frame, tracks: Sequence[Track]) -> bool:
        """Whether this frame needs tracking.

        It is compared with the last one that did, so that slow motion adds up.
        """
        p, time_s = self._p, frame.time_s
        if any(t.state is State.TENTATIVE or time_s - t.changed_s < p.learn_s for t in tracks):
            return True
        # The frames in between are still held back, so no arrival is cut short.
        if time_s - self._tested_s < p.lag_s / 2:
            return False
        self._tested_s = time_s
        grey = frame.grey(frame.fit(p.picture_px // 4))
        # Open now and then anyway: the test misses a smile, and the drift of daylight.
        overdue = time_s - self._opened_s >= (1 if tracks else p.idle_s)
        if self._reference is not None and not overdue:
            changed = np.count_nonzero(cv2.absdiff(grey, self._reference) > p.change_levels)
            if changed < p.min_blob_cells / 2:
                return False
        self._reference, self._opened_s = grey, time_s
        return True


class Scheduler:
    """Plans detector passes at the rate that the most urgent track or motion region needs."""

    def __init__(
        self,
        passes_per_s: float,
        profile: DetectorProfile,
        max_side_px: int,
        size: Size,
        parameters: Parameters,
    ) -> None:
        self._usual_s, self._profile, self._size, self._p = (
            1 / passes_per_s,
            profile,
            size,
            parameters,
        )
        self._sides_px = profile.sides_up_to(max_side_px, size)
        self._time_s = self._passed_s = self._swept_s = -math.inf
        self._credit_s = 0.0
        """A token bucket. Hurrying may not cost more than full-size passes at the usual rate."""
        self._fruitless = 0
        """Passes in a row for motion that proved to be nobody. Each halves motion's urgency."""
        self._unexplained = True
        """Something has moved that no pass has accounted for."""
        self._memory: dict[object, object] = {}

    def is_large_enough(self, box: Box) -> bool:
        """Whether the detector can be relied on to find someone of this size again."""
        return stature(box) * self._sides_px[-1] / max(self._size) >= self._profile.least_px

    def plan(
        self,
        time_s: float,
        tracks: Sequence[Track],
        motion: Sequence[Box],
        pace: float,
        *,
        steady: bool,
    ) -> Search | None:
        """The pass that is due, if any. Unless all is `steady`, motion may be the camera's."""
        step_s, self._time_s = time_s - self._time_s, time_s
        tracks = [track for track in tracks if track.state is not State.OUTSIDE]
        self._unexplained |= bool(motion)
        urgencies = [self._urgency(track, tracks, steady=steady) for track in tracks]
        if self._unexplained:
            urgencies.append(self._usual_s / self._p.idle_s)
        if motion:
            urgencies.append((USUAL if tracks else HURRIED) * 2.0**-self._fruitless)
        urgency = max(urgencies, default=0)
        self._credit_s = min(self._credit_s + step_s, self._p.learn_s)
        if self._credit_s < 0 and not any(self._is_queuing(track, tracks) for track in tracks):
            urgency = min(urgency, USUAL)
        # The frame nearest to the due time is taken. Rounded timestamps must not settle a tie.
        waited_s = time_s - self._passed_s + step_s / 2 - 2 * SLACK_S
        if not urgency or waited_s * urgency * pace < self._usual_s:
            return None
        self._passed_s = time_s
        search = self._search(tracks, motion if steady else ())
        cost_s = self._usual_s * (search.side_px / self._sides_px[-1]) ** 2
        self._credit_s = max(self._credit_s - cost_s, -self._usual_s)
        return search

    def note(self, regions: int, empty: int, *, newcomers: bool) -> None:
        """Record a pass's outcome: how many motion regions there were, and how many held no box."""
        self._unexplained = bool(regions) and not newcomers
        if newcomers:
            self._fruitless = 0
        elif regions:
            # A doubtful box on the motion may be someone far off, who will soon be found.
            longest_s = self._p.idle_s / 2 if empty == regions else 2 * self._usual_s
            most = round(math.log2(HURRIED * longest_s / self._usual_s))
            self._fruitless = min(self._fruitless + 1, most)
        else:
            self._fruitless //= 2

    def _urgency(self, track: Track, tracks: Sequence[Track], *, steady: bool) -> float:
        """The rate of passes that a track needs, as a multiple of the detector's usual rate."""
        p = self._p
        if steady and track.in_view and walking_speeds(track, p) > p.hurry_speeds:
            return HURRIED if track.state is State.CONFIRMED else 2 * HURRIED
        if track.state is State.TENTATIVE:
            new = track.detected_s == track.identity.first_s
            return HURRIED if steady and new and track.score > p.confirm_score / 2 else USUAL
        if track.motionless:
            return 0 if track.state is State.STATIC else self._usual_s / p.idle_s
        if track.state is State.LOST:
            return USUAL if track.remains else USUAL / max(self._time_s - track.seen_s, 1)
        if self._is_queuing(track, tracks):
            return HURRIED if faces.is_followed(track, self._time_s, p) else 2 * HURRIED
        if not steady:
            return USUAL
        unit = max(stature(track.box.clipped(self._size)), 1)
        if _is_crowded(track, tracks):
            doubt = math.sqrt(track.filter.centre_variances().max()) / unit
            return min(max(doubt / p.uncertainty_limit, USUAL), HURRIED)
        # On their own, someone cannot be confused. The template can only drift, as they move.
        walks = (
            math.hypot(*track.filter.velocity) / unit + abs(track.filter.growth)
        ) / p.walk_speed
        if track.seen_s < self._time_s or walks > 2:
            return HURRIED
        return min(max(2 * walks, USUAL / 4), USUAL)

    def _is_queuing(self, track: Track, tracks: Sequence[Track]) -> bool:
        """Whether someone passes under the camera in a crowd, so the next may take their box."""
        return is_passing_under(track, self._size, self._p) and _is_crowded(track, tracks)

    def _search(self, tracks: Sequence[Track], motion: Sequence[Box]) -> Search:
        """A picture just large enough for everyone, and now and then a full sweep."""
        regions = [track.box.clipped(self._size) for track in tracks] + list(motion)
        if not regions or self._time_s - self._swept_s >= self._p.sweep_s:
            self._swept_s = self._time_s
            return Search(self._sides_px[-1], memory=self._memory)
        active = [track for track in tracks if track.in_view and not track.anchored]
        boxes = [track.box.clipped(self._size) for track in active]
        sizes_px = [max(stature(box), 1) for box in boxes]
        # Motion within a body's length of someone is mostly their shadow.
        apart = [
            m for m in motion if all(math.dist(m.centre, b.centre) > stature(b) for b in boxes)
        ]
        if apart and not (boxes and self._fruitless):
            # Motion shows only a part of a person, and the largest patch is the best guess.
            sizes_px.append(2 * max(map(stature, apart)))
        needed_px = self._profile.side_for(sizes_px, self._size)
        if any(self._is_queuing(track, tracks) for track in active):
            needed_px = math.inf
        side_px = next((side for side in self._sides_px if side >= needed_px), self._sides_px[-1])
        # The detector may squash the picture for an upright group, but not if someone is lying.
        upright = all(b.height > b.width for b in boxes) and not any(t.remains for t in tracks)
        least_px = min(box.height for box in boxes) if upright and len(boxes) > 2 else 0.0
        return Search(
            side_px, [region for region in regions if region.area], least_px, self._memory
        )


def _is_crowded(track: Track, tracks: Sequence[Track]) -> bool:
    return any(track.box.shared_area(t.box) for t in tracks if t is not track and t.in_view)
