"""The posture model: a small network on a box, beside the last one in which the person was up.

Boxes carry most of the weight, because pose models are at their worst on people who lie. It is
fitted by `training.posture`, on figures projected through random cameras.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from coopd.api import Box, Size
from coopd.api.readings import Joint, Skeleton
from coopd.api.toolkit import Classifier, Floats, cut_edges
from coopd_plugins.gait import limbs
from coopd_plugins.gait.parameters import MISS_COST

WEIGHTS = "posture.npz"


@dataclass(frozen=True)
class PostureEvidence:
    """The posture model's inputs for one person in one frame."""

    box: Box
    size: Size
    reference: Box | None = None
    """The last box in which they stood or sat."""
    since_s: float = 0.0
    """From then until the box took its present shape."""
    found_lying: bool = False
    standing_px: float | None = None
    """How tall people are where the box ends, if the camera is learnt."""
    steepness: float = 0.0
    """And there, the sine of the angle by which it looks down."""
    skeleton: Skeleton | None = None


class LogOdds(NamedTuple):
    """The posture model's outputs."""

    lying: float
    up: float
    """That they are as upright as in the reference or, with none, standing or on a chair."""


def log_odds(evidence: PostureEvidence, lying_tilt_deg: float) -> LogOdds:
    """Run the model. The odds of lying are multiplied by `MISS_COST`."""
    lying, up = _classifier().logits(features(evidence, lying_tilt_deg)[None]).tolist()
    return LogOdds(lying + math.log(MISS_COST), up)


def features(evidence: PostureEvidence, lying_tilt_deg: float) -> Floats:
    """The network's input vector. It is free of the picture's scale; an unknown group is zeros."""
    e, box = evidence, evidence.box
    place = [
        1,
        _log_ratio(box.height, e.standing_px or 1),
        _log_ratio(box.width, e.standing_px or 1),
    ]
    groups = [
        ([*_shape(box, e.size), e.found_lying], True),
        ([1, math.tanh(e.since_s / 2), *_change(box, e.reference or box, e.size)], e.reference),
        ([*place, e.steepness], e.standing_px),
        (_pose(e.skeleton, box, lying_tilt_deg), e.skeleton),
    ]
    return np.array([x if known else 0 for values, known in groups for x in values], np.float32)


@cache
def _classifier() -> Classifier:
    return Classifier.load(__package__, WEIGHTS)


def _shape(box: Box, size: Size) -> list[float]:
    left, top, right, bottom = cut_edges(box, size)
    extents = _log_ratio(box.width, box.height), _log_ratio(box.height, size[1])
    return [*extents, box.y1 / size[1], box.y2 / size[1], left or right, top, bottom]


def _change(box: Box, before: Box, size: Size) -> list[float]:
    moves = box.y1 - before.y1, box.y2 - before.y2, abs(box.centre[0] - before.centre[0])
    growth = _log_ratio(box.width, before.width), _log_ratio(box.height, before.height)
    squashed = (2 * math.tanh(move / max(before.height, 1) / 2) for move in moves)
    return [*_shape(before, size), *growth, *squashed]


def _pose(skeleton: Skeleton | None, box: Box, lying_tilt_deg: float) -> list[float]:
    """The tilts of the torso and of the line from the knees, and where the shoulders are."""
    values = [1.0]
    for base in limbs.HIPS, limbs.KNEES:
        tilt_deg = limbs.tilt_deg(skeleton, base) if skeleton else None
        values += (
            [0, 0] if tilt_deg is None else [1, math.tanh(2 * (tilt_deg / lying_tilt_deg - 1))]
        )
    if skeleton is None:
        return [*values, 0, 0, 0]
    left, right = skeleton.points[list(limbs.SHOULDERS)]
    hips_px = skeleton.points[list(limbs.HIPS), 1].min()
    is_head_up = bool(skeleton.points[Joint.NOSE, 1] < max(left[1], right[1]))
    breadth = min(abs(left[0] - right[0]) / max(box.width, 1), 1)
    return [*values, is_head_up, breadth, is_head_up and float(hips_px) > box.y2]


def _log_ratio(one_px: float, other_px: float) -> float:
    return math.log(max(one_px, 1) / max(other_px, 1))
