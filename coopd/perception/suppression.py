"""Keeps the best of the several boxes that a people detector gives for one person."""

import cv2
import numpy as np

from coopd.api import Box, Floats

SAME_PERSON_IOU = 0.7
"""Ultralytics' default. Two people who cross seldom overlap more."""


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
