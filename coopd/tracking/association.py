"""Which detection belongs to which track: by distance in body heights, scale and looks."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from coopd.api import Box, Detection
from coopd.tracking.track import Track, stature

MAX_COST = 6.0
"""Costs are roughly negative log odds. Past this, a newcomer is the likelier story."""
WEAK_COST = 1.5
LOOK_WEIGHT = 1.5
DETECTOR_SPREAD = 0.11
"""How far a followed box and a detection of the same person lie apart, in statures."""
BLIND_SPREAD_PER_S = 0.25
UNKNOWN_SPEED = 1.2
"""In statures a second, for someone whose velocity is not known yet."""
SCALE_SPREAD = 0.14
DUPLICATE_IOU = 0.65
PART_SHARE = 0.7
"""A box this far inside another may be a part of the same body."""
MIN_SIDE_PX = 3


def distinct(detections: Sequence[Detection], confident_score: float) -> list[Detection]:
    """Best first, less second boxes on one person, and weak boxes on a part of someone."""
    kept: list[Detection] = []
    for each in sorted(detections, key=lambda detection: -detection.score):
        weak = each.score < confident_score
        if min(each.box.width, each.box.height) >= MIN_SIDE_PX and not any(
            each.box.iou(better.box) > DUPLICATE_IOU
            or (weak and overlap(each.box, better.box) > PART_SHARE)
            for better in kept
        ):
            kept.append(each)
    return kept


def overlap(one: Box, other: Box) -> float:
    """The share of the smaller box that lies in the larger."""
    return max(one.covered_by(other), other.covered_by(one))


def motion_cost(track: Track, box: Box) -> float:
    """How unlikely it is that the track's person is now in this box."""
    expected = track.box
    unit = (stature(expected) + stature(box)) / 2
    rate = UNKNOWN_SPEED if track.velocity is None else BLIND_SPREAD_PER_S * (0.6 + track.speed)
    spread = math.hypot(DETECTOR_SPREAD, rate * min(track.blind_s, 3.0))
    across = (box.centre[0] - expected.centre[0]) / unit / spread
    # Legs are often hidden and heads seldom, so the better of top and middle counts.
    rise = min(abs(box.y1 - expected.y1), abs(box.centre[1] - expected.centre[1]))
    down = rise / unit / math.hypot(0.7 * DETECTOR_SPREAD, 0.4 * spread)
    scale = math.log(box.height / expected.height) / (SCALE_SPREAD + 0.05 * track.blind_s)
    return _tail(across**2 + down**2, 8) + _tail(scale**2, 2) + math.log(spread / DETECTOR_SPREAD)


def look_cost(evidence: float | None) -> float:
    return 0.0 if evidence is None else -LOOK_WEIGHT * max(-3.0, evidence)


def assign(costs: Sequence[Sequence[float]]) -> list[tuple[int, int]]:
    """The rows and columns that pair up most cheaply, leaving out what costs over `MAX_COST`."""
    if not costs:
        return []
    matrix = np.minimum(np.array(costs), MAX_COST)
    pairs = zip(*linear_sum_assignment(matrix), strict=True)
    return [(int(row), int(column)) for row, column in pairs if matrix[row, column] < MAX_COST]


def _tail(squared: float, freedom: float) -> float:
    """Student's t in place of a Gaussian, since boxes are now and then far off."""
    return (freedom + 1) / 2 * math.log1p(squared / freedom)
