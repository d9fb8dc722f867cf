"""Moving tracks from frame to frame where the detector does not run."""

from collections.abc import Sequence

from coopd.api import Box
from coopd.tracking.motion import Motion
from coopd.tracking.picture import Picture
from coopd.tracking.template import Match
from coopd.tracking.track import Place, Track, covers_of, others_of, overlap, shifted, stature

FOLLOW_REACH = 1.2
"""How fast someone may leave their expected course, in statures a second."""
FIRST_REACH = 3.5
"""The same for a newcomer, who may be sprinting."""
UNAIDED_S = 1.5
"""How long a template alone is believed once the detector stops agreeing."""
PRIOR, CROWDED_PRIOR = 0.15, 0.5
"""The pull of the expected course. Beside someone else, a template may fit them too."""
MIN_INSIDE_SHARE = 0.6


def advance(tracks: Sequence[Track], picture: Picture, motion: Motion) -> None:
    """The nearest go first, since they hide those behind."""
    for track in sorted(tracks, key=lambda each: -each.box.y2):
        others, time_s = others_of(track, tracks), picture.frame.time_s
        expected = track.expected(time_s)
        crowded = track.velocity is not None and any(map(expected.shared_area, others))
        reach_px, covers = _reach_px(track, time_s - track.time_s), covers_of(expected, others)
        prior = CROWDED_PRIOR if crowded else PRIOR
        match = track.template.find(picture, expected, reach_px, covers, prior)
        if match and track.misses and not _holds_unaided(track, match, others, motion):
            match = None
        track.advance(picture.frame, match, crowded=crowded)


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


def _holds_unaided(track: Track, match: Match, others: Sequence[Box], motion: Motion) -> bool:
    """Whether to believe a match although the detector has stopped finding the person.

    Pixels that have not changed since a sure detection still show that person, however long after.
    """
    if match.unchanged:
        surely_taken = track.sure_s == track.last.time_s
        return track.is_in_place(match.box) and (surely_taken or motion.occupied(match.box))
    fresh = track.time_s - track.last.time_s < UNAIDED_S
    present = motion.filled(match.box) if motion.steady else fresh
    return present and not any(overlap(match.box, other) > 0.3 for other in others)


def _reach_px(track: Track, step_s: float) -> float:
    return (FIRST_REACH if track.velocity is None else FOLLOW_REACH) * stature(track.box) * step_s
