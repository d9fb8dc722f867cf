"""Moving tracks from frame to frame where the detector does not run."""

from collections.abc import Sequence

from coopd.api import Box
from coopd.tracking.motion import PRESENT_SHARE, Motion
from coopd.tracking.picture import Picture
from coopd.tracking.template import Match
from coopd.tracking.track import Place, Track, covers_of, others_of, overlap, shifted, stature

FOLLOW_REACH = 1.2
"""How fast someone may leave their expected course, in statures a second."""
FIRST_REACH = 3.5
"""The same for a newcomer, who may be sprinting."""
UNAIDED_S = 1.5
"""How long a template alone is believed once the detector stops agreeing."""
PRIOR = 0.15
CROWDED_PRIOR = 0.5
MIN_INSIDE_SHARE = 0.6


def advance(tracks: Sequence[Track], picture: Picture, motion: Motion) -> None:
    """The nearest go first, since they hide those behind."""
    for track in sorted(tracks, key=lambda each: -each.box.y2):
        others = others_of(track, tracks)
        crowded = any(map(track.expected(picture.frame.time_s).shared_area, others))
        track.advance(picture.frame, _find(track, others, picture, motion), crowded=crowded)


def trace_back(track: Track, others: Sequence[Track], held: Sequence[Picture]) -> None:
    """Find a newcomer in the frames before their first detection, which also gives a velocity."""
    later = track.first
    for picture in reversed(held):
        frame = picture.frame
        step_s = later.time_s - frame.time_s
        expected = shifted(later.box, track.velocity or (0, 0), -step_s)
        taken = [each.trail[frame.index].box for each in others if frame.index in each.trail]
        covers = covers_of(expected, taken)
        match = track.template.find(picture, expected, _reach_px(track, step_s), covers, PRIOR)
        if not match or match.box.covered_by(Box(0, 0, *frame.size)) < MIN_INSIDE_SHARE:
            return
        later = track.trail[frame.index] = Place(frame.time_s, match.box, seen=True)
        x, y = (a - b for a, b in zip(track.box.centre, later.box.centre, strict=True))
        span_s = track.time_s - later.time_s
        track.velocity = x / span_s, y / span_s


def _find(track: Track, others: Sequence[Box], picture: Picture, motion: Motion) -> Match | None:
    time_s = picture.frame.time_s
    expected = track.expected(time_s)
    covers = covers_of(expected, others)
    crowded = track.velocity is not None and any(map(expected.shared_area, others))
    match = track.template.find(
        picture,
        expected,
        _reach_px(track, time_s - track.time_s),
        covers,
        CROWDED_PRIOR if crowded else PRIOR,
    )
    if match is None or not track.misses:
        return match
    if (
        match.unchanged
        and match.box.iou(track.last.box) > 0.6
        and (track.sure_s == track.last.time_s or motion.occupied(match.box))
    ):
        return match
    if match.unchanged:
        return None
    fresh = time_s - track.last.time_s < UNAIDED_S
    present = motion.filled(match.box) > PRESENT_SHARE if motion.steady else fresh
    return match if present and not any(overlap(match.box, o) > 0.3 for o in others) else None


def _reach_px(track: Track, step_s: float) -> float:
    return (FIRST_REACH if track.velocity is None else FOLLOW_REACH) * stature(track.box) * step_s
