"""Which detection belongs to which track: by distance in body heights, scale and looks."""

import math
from collections.abc import Sequence

from coopd.api import Box
from coopd.tracking.candidates import Candidate
from coopd.tracking.fallen import has_risen, has_sunk, resembles
from coopd.tracking.looks import Observer
from coopd.tracking.pairing import cheapest_pairs
from coopd.tracking.track import Track, others_of, overlap, stature

MAX_COST = 6.0
"""Costs are roughly negative log odds. Past this, a newcomer is the likelier story."""
UNSURE_COST, WEAK_COST, TENTATIVE_COST = 1.0, 3.0, 1.5
DETOUR_COST = 3.0
LOOK_WEIGHT, CLEAR_LOOK_WEIGHT = 1.5, 2.0
"""Looks count for more when the box shows nobody else."""
DETECTOR_SPREAD = 0.11
"""How far a followed box and a detection of the same person lie apart, in statures."""
BLIND_SPREAD_PER_S = 0.25
UNKNOWN_SPEED = 1.2
"""In statures a second, for someone whose velocity is not known yet."""
SCALE_SPREAD = 0.14
MAX_BLIND_S = 3.0
UNSURE_S = 3.0
"""For how long doubtful boxes beside someone else can keep a track going. After that it is the
detector's double of that person."""
RECENT_S = 1.5
WEAK_IOU = 0.45


def match(
    tracks: Sequence[Track], candidates: Sequence[Candidate], observer: Observer, *, steady: bool
) -> dict[Track, Candidate]:
    """Likely detections are shared out first, so that a weak one never takes a person's place."""
    pairs: dict[Track, Candidate] = {}
    for likely in (True, False):
        rows = [track for track in tracks if track not in pairs]
        columns = [each for each in candidates if each.likely == likely]
        costs = [
            [_cost(track, each, observer, steady=steady) for each in columns] for track in rows
        ]
        pairs |= {rows[row]: columns[column] for row, column in cheapest_pairs(costs, MAX_COST)}
        for track in rows if likely else ():
            free = [each for each in columns if each.sure and each not in pairs.values()]
            if track not in pairs and (changed := _reshaped(track, free, tracks)):
                pairs[track] = changed
    return pairs


def motion_cost(track: Track, box: Box) -> float:
    """How unlikely it is that the track's person is now in this box."""
    rate = UNKNOWN_SPEED if track.velocity is None else BLIND_SPREAD_PER_S * (0.6 + track.speed)
    expected, blind_s = track.box, min(track.blind_s, MAX_BLIND_S)
    unit = (stature(expected) + stature(box)) / 2
    spread = math.hypot(DETECTOR_SPREAD, rate * blind_s)
    across = (box.centre[0] - expected.centre[0]) / unit / spread
    # Legs are often hidden and heads seldom, so the better of top and middle counts.
    rise = min(abs(box.y1 - expected.y1), abs(box.centre[1] - expected.centre[1]))
    down = rise / unit / math.hypot(0.7 * DETECTOR_SPREAD, 0.4 * spread)
    scale = math.log(box.height / expected.height) / (SCALE_SPREAD + 0.05 * blind_s)
    return _tail(across**2 + down**2, 8) + _tail(scale**2, 2) + math.log(spread / DETECTOR_SPREAD)


def _cost(track: Track, candidate: Candidate, observer: Observer, *, steady: bool) -> float:
    if not candidate.sure and track.time_s - track.sure_s > UNSURE_S and candidate.crowded:
        return MAX_COST
    if not candidate.likely and track.box.iou(candidate.box) < WEAK_IOU:
        return MAX_COST
    doubt = 0.0 if candidate.sure else UNSURE_COST if candidate.likely else WEAK_COST
    clear = candidate.sure and not candidate.crowded
    cost = motion_cost(track, candidate.box)
    if steady and clear and track.vouched is not track.first and track.mingled:
        cost = min(cost, _detour_cost(track, candidate.box))
    cost += doubt + TENTATIVE_COST * (not track.confirmed)
    weight = CLEAR_LOOK_WEIGHT if clear else LOOK_WEIGHT
    if cost > MAX_COST + 2 * weight:
        return cost
    return cost - weight * (observer.evidence([candidate.look], track.looks) or 0.0)


def _detour_cost(track: Track, box: Box) -> float:
    """The cost if the box strayed in a crossing, and the person walked on from before it.

    It needs a steady camera, for the earlier place to mean anything.
    """
    start, elapsed_s = track.vouched.box, track.time_s - track.vouched.time_s
    distance = math.dist(start.centre, box.centre) / stature(start)
    scale = math.log(box.height / start.height) / (SCALE_SPREAD + 0.05 * elapsed_s)
    too_far = max(0.0, distance - UNKNOWN_SPEED * min(elapsed_s, MAX_BLIND_S)) / DETECTOR_SPREAD
    return DETOUR_COST + _tail(scale**2, 2) + too_far


def _reshaped(track: Track, free: Sequence[Candidate], tracks: Sequence[Track]) -> Candidate | None:
    """Nobody alone vanishes just as another appears in their place: they stoop, fall or step in."""
    if track.inert:
        return None
    recent = track.time_s - track.seen_s < RECENT_S
    others = others_of(track, [each for each in tracks if not (each.unchanged or each.figure)])
    for each in free:
        fits = (recent and (overlap(track.box, each.box) > 0.3 or has_risen(track, each.box))) or (
            has_sunk(track, each.box) and (recent or track.search_due)
        )
        # A change of light alters every colour, but not the box.
        fits = fits and (resembles(track, each.look) or track.is_in_place(each.box))
        if fits and not any(o.shared_area(each.box) or o.shared_area(track.box) for o in others):
            return each
    return None


def _tail(squared: float, freedom: float) -> float:
    """Student's t in place of a Gaussian, since boxes are now and then far off."""
    return (freedom + 1) / 2 * math.log1p(squared / freedom)
