"""The box to go on with, given that a detection may show a part of someone, or take in two."""

import math
from collections.abc import Sequence

from coopd.api import Box, Size
from coopd.tracking.track import Track, overlap

CROWDED_SHARE = 0.15
JITTER = 0.12
"""The detector's heights for one person differ by up to this share."""
SUDDEN_CHANGE = 0.18
DOUBT_S = 1.5
"""A sudden change of height is accepted once it has lasted this long."""
WHOLE_EVIDENCE = 0.5
"""Looks that agree this well, band by band, show the same parts of the body."""
DOUBTED_GAIN, CROWDED_GAIN, STEADY_GAIN = 0.1, 0.4, 0.7
"""The share of a change of size that is taken."""
PLACE_GAIN = 0.8
EDGE_PX = 2


def agree(one: Box, other: Box) -> bool:
    return _change(one, other) < JITTER


def is_crowded(track: Track, box: Box, tracks: Sequence[Track]) -> bool:
    """Whether the box takes in some of another person, counting those only just lost."""
    others = (t for t in tracks if t is not track and t.confirmed and t.misses < 3 and not t.inert)
    return any(overlap(box, other.box) > CROWDED_SHARE for other in others)


def reconcile(track: Track, box: Box, size: Size, evidence: float | None, *, crowded: bool) -> Box:
    """Someone alone is taken as detected, unless their legs vanish while their head stays put."""
    old = track.box
    top, bottom = box.y1 - old.y1, box.y2 - old.y2
    at_edge = box.y1 < EDGE_PX or box.y2 > size[1] - EDGE_PX
    both_ends = abs(top + bottom) < abs(box.height - old.height) / 2
    if at_edge or both_ends or not track.confirmed:
        return box
    sudden = _change(box, old) > SUDDEN_CHANGE and track.time_s - track.sized_s < DOUBT_S
    legs_hidden = abs(top) < JITTER * old.height and bottom < 0 and (evidence or 0) < WHOLE_EVIDENCE
    if sudden and (crowded or legs_hidden):
        width, height = _size_towards(old, box, DOUBTED_GAIN)
        y = box.y1 + height / 2 if abs(top) < abs(bottom) else box.y2 - height / 2
    elif crowded or agree(box, old):
        width, height = _size_towards(old, box, CROWDED_GAIN if crowded else STEADY_GAIN)
        y = box.centre[1]
    else:
        return box
    placed = Box.around((box.centre[0], y), width, height)
    followed = not track.blind_s and abs(box.centre[0] - old.centre[0]) < 0.15 * old.height
    centre = old.towards(placed, PLACE_GAIN if crowded and followed else 1.0).centre
    return Box.around(centre, width, height)


def _change(one: Box, other: Box) -> float:
    return abs(math.log(one.height / other.height))


def _size_towards(old: Box, new: Box, gain: float) -> tuple[float, float]:
    between = old.towards(new, gain)
    return between.width, between.height
