"""When a track starts, becomes a passage, stops being scenery, and ends."""

import math
from collections.abc import Sequence

from coopd.api import Box, Size
from coopd.tracking.between import trace_back
from coopd.tracking.candidates import NEAR_HEIGHT, PART_SHARE, Candidate
from coopd.tracking.fallen import SUNK_SHARE, landing
from coopd.tracking.looks import take_template
from coopd.tracking.motion import Motion
from coopd.tracking.picture import Picture
from coopd.tracking.scenery import Figure
from coopd.tracking.track import VOUCH_S, Place, Track, others_of, overlap, stature

MIN_STILL_PX, MIN_ARRIVING_PX = 40, 28
"""In the detector's largest picture. Smaller figures are too often bollards to start on."""
MIN_REPORTED_PX = 35
"""Smaller people are found only now and then. They are followed, so that their motion calls for no
passes, but become a passage only once they come nearer."""
SLIVER_ASPECT = 0.15
"""So little of someone at the picture's side cannot be followed yet."""

BELIEF, BELIEF_STILL, BELIEF_PART = 0.6, 1.2, 2.0
"""The certainty that must add up before a track is a passage: usually, for a distant figure that
was not seen to arrive, and for a box inside another, which may be a part of that person."""
SURE_BELIEF, FOREGROUND_BELIEF = 0.1, 0.2
"""Added for each sure detection, and for each that lies on foreground."""
TRIAL_S = 3.0
UNVOUCHED_S = 1.0
"""How long a track is kept once lost if it never had a second clear view, and so may be the
detector's double of someone else."""

MOVED, MOVED_IN_COMPANY = 0.15, 0.5
"""In statures: how far a figure must go to be alive. A passer-by can drag its box a little."""
GONE_SHARE, LEAVING_SHARE = 0.25, 0.7
"""How much of a box is still in the picture when its person has left, and when they may have."""


class Lifecycle:
    def __init__(self, motion: Motion, size: Size, largest_side_px: int, lost_s: float) -> None:
        self._motion = motion
        self._bounds = Box(0, 0, *size)
        self._detector_scale = largest_side_px / max(size)
        self._lost_s = lost_s

    def may_start(self, found: Candidate) -> bool:
        box = found.box
        sliver = self._at_side(box) and box.width < SLIVER_ASPECT * box.height
        needed_px = MIN_ARRIVING_PX if self._motion.filled(box) else MIN_STILL_PX
        return found.sure and not sliver and stature(box) * self._detector_scale >= needed_px

    def start(
        self, found: Candidate, tracks: Sequence[Track], picture: Picture, held: Sequence[Picture]
    ) -> Track:
        frame, box = picture.frame, found.box
        place = Place(frame.time_s, box, True, True, found.detection.skeleton)
        template = take_template(picture, self._motion, found.detection, found.covers)
        track = Track(place, template, looks=[found.look], trail={frame.index: place})
        if not self._motion.filled(box):
            track.figure = None if self._motion.burst_into(box) else Figure(picture, box)
            self._motion.unlearn(box)
        present = (t for t in tracks if not t.inert and (t.search_due or not t.misses))
        track.twin = next((t for t in present if overlap(box, t.box) > 0.5), None)
        self.believe(track, found, tracks)
        if not self._at_side(box):
            trace_back(track, tracks, held)
        return track

    def believe(self, track: Track, found: Candidate, tracks: Sequence[Track]) -> None:
        track.belief += max(0.0, found.certainty) + SURE_BELIEF * found.sure
        foreground = self._motion.filled(found.box)
        track.belief += FOREGROUND_BELIEF * foreground
        if any(track.box.covered_by(other) > PART_SHARE for other in others_of(track, tracks)):
            needed = BELIEF_PART
        elif not foreground and track.box.height < NEAR_HEIGHT[0] * self._bounds.height:
            needed = BELIEF_STILL
        else:
            needed = BELIEF
        track.confirmed |= track.belief >= needed
        track.distant &= stature(found.box) * self._detector_scale < MIN_REPORTED_PX

    def notice_life(self, tracks: Sequence[Track], picture: Picture) -> None:
        for track in tracks:
            if track.figure is None:
                continue
            others = [_extent(each) for each in tracks if each is not track]
            moved = math.dist(track.box.centre, track.first.box.centre) / stature(track.box)
            far = moved > (MOVED_IN_COMPANY if any(map(track.box.shared_area, others)) else MOVED)
            if (far and track.in_view) or track.figure.shows_life(picture, others):
                track.figure = None

    def is_over(self, track: Track) -> bool:
        if not track.confirmed:
            doubtful = track.time_s - track.first.time_s > TRIAL_S and track.belief < BELIEF
            return doubtful or track.misses > 1
        unvouched = track.vouched is track.first and track.figure is None
        patience_s = min(self._lost_s, UNVOUCHED_S) if unvouched else self._lost_s
        inside = track.box.covered_by(self._bounds)
        # A fall toward the camera carries the box out of the picture, though the body stays.
        gone = inside < GONE_SHARE and not track.search_due
        if gone or track.time_s - track.seen_s > patience_s:
            return True
        vanished = track.misses > 0 and not (track.in_view or track.search_due)
        leaving = inside < LEAVING_SHARE or self._was_heading_out(track)
        return vanished and leaving and not self._motion.filled(track.last.box)

    def _was_heading_out(self, track: Track) -> bool:
        """Out by a side, or down past a high camera. Whoever comes in there next is another."""
        last, across = track.last.box, track.velocity[0] if track.velocity else 0.0
        outward = across * (last.centre[0] - self._bounds.centre[0]) > 0
        low = max(last.y2, track.box.y2) > 0.97 * self._bounds.height
        sinking = track.box.y1 > track.vouched.box.y1 + 0.2 * last.height
        shrunk = last.height < SUNK_SHARE * track.tallest_px
        walking = track.seen_s - track.vouched.time_s < VOUCH_S
        return (self._at_side(last) and outward) or (low and walking and (sinking or shrunk))

    def _at_side(self, box: Box) -> bool:
        return box.x1 < 0.01 * self._bounds.width or box.x2 > 0.99 * self._bounds.width


def _extent(track: Track) -> Box:
    """Wherever a person may be changing the picture: wide of a fast box, or of one just lost."""
    if track.in_view or track.misses:
        return track.box.grown(1 + min(track.speed, 0.4))
    return landing(track)
