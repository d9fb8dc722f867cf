"""Non-maximum suppression: keeps the best of the boxes that a detector gives for one person."""

from collections.abc import Sequence

import cv2
import numpy as np

from coopd.api import Box
from coopd.api.backends import Detection
from coopd.api.toolkit import Floats

SAME_PERSON_IOU = 0.7
"""Ultralytics' default. Two people who cross seldom overlap more."""
DUPLICATE_IOU = 0.55
PART_SHARE = 0.7
"""A weak box this far inside another, or around it, shows the same body."""
WEAK_SHARE = 0.9
"""Of the confident score."""
GHOST_SHARE = 0.75
"""A box that lies this far within two better ones is a ghost between two people."""
MIN_SIDE_PX = 3


def distinct_boxes(cxcywh: Floats, scores: Floats, min_score: float) -> list[tuple[int, Box]]:
    """The rows that survive non-maximum suppression, best first, each with its box."""
    xywh = np.hstack([cxcywh[:, :2] - cxcywh[:, 2:] / 2, cxcywh[:, 2:]])
    rows = np.flatnonzero(scores > min_score)
    kept = cv2.dnn.NMSBoxes(xywh[rows].tolist(), scores[rows].tolist(), min_score, SAME_PERSON_IOU)
    survivors = rows[list(kept)].tolist()
    return [
        (row, Box(x, y, x + width, y + height))
        for row, (x, y, width, height) in zip(survivors, xywh[survivors].tolist(), strict=True)
    ]


def distinct_people(found: Sequence[Detection], confident_score: float) -> list[Detection]:
    """A harder suppression, for callers that take each box for a person. Best first."""
    kept: list[Detection] = []
    for each in sorted(found, key=lambda detection: -detection.score):
        box = each.box
        better = [other.box for other in kept if other.box.shared_area(box)]
        double = any(box.iou(other) > DUPLICATE_IOU for other in better)
        nested = any(box.overlap(b) > PART_SHARE for b in better)
        part = nested and each.score < WEAK_SHARE * confident_score
        shares = [box.covered_by(other) for other in better if other.height < 1.25 * box.height]
        ghost = len(shares) > 1 and sum(shares) > GHOST_SHARE
        if min(box.width, box.height) >= MIN_SIDE_PX and not (double or part or ghost):
            kept.append(each)
    return kept
