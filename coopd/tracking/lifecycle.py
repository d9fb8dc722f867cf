"""The tests by which a track changes its state. They read a track, and write nothing."""

import math

from coopd.api import Size
from coopd.tracking.geometry import hidden_edges, stature
from coopd.tracking.parameters import Parameters
from coopd.tracking.track import State, Track


def is_proven(track: Track, p: Parameters) -> bool:
    """Whether a track's score passes the sequential test. One detection is never enough."""
    return track.detected_s > track.identity.first_s and track.score >= p.confirm_score


def has_travelled(track: Track, size: Size, p: Parameters) -> bool:
    """Whether the head is well away from where it was first detected."""
    first, box = track.identity.first_box, track.box.clipped(size)
    moved_px = math.dist((box.centre[0], box.y1), (first.centre[0], first.y1))
    return not track.anchored and moved_px > p.travel * stature(first)


def has_left(track: Track, size: Size, p: Parameters) -> bool:
    """Whether someone not seen now has coasted out of the picture, or vanished at its edge."""
    box = track.box
    inside = box.clipped(size)
    # Near the camera, a head and shoulders are a small share of a height, but still someone.
    shown = min(inside.width / box.width, inside.height / min(box.height, box.width))
    at_border = any(hidden_edges(box, size, (), p.edge_margin))
    missed = track.state is State.LOST and track.score < p.confirm_score
    return not track.remains and (shown < p.min_visible or (at_border and missed))


def is_passing_under(track: Track, size: Size, p: Parameters) -> bool:
    """Whether someone is still coming closer with their feet below the picture."""
    return track.box.y2 > size[1] and track.filter.growth > p.passing_growth


def may_be_lying(track: Track, time_s: float, p: Parameters) -> bool:
    """Whether, were the detector to miss them, the floor would be worth a search."""
    return (
        track.figure is None and not track.motionless and time_s - track.seen_s < p.floor_search_s
    )


def walking_speeds(track: Track, p: Parameters) -> float:
    """How fast someone crosses the picture, as a multiple of a walk."""
    return math.hypot(*track.filter.velocity) / stature(track.box) / p.walk_speed
