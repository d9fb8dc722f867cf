"""Finds people with DETR, which needs the whole picture: it fails on a mosaic of crops."""

import math
from pathlib import Path

from coopd.api import Detection, Frame, Search, Size
from coopd.models.detr.inputs import CELL_PX, inputs
from coopd.models.onnx_runtime import OnnxModel
from coopd.perception.suppression import distinct_boxes

MIN_SCORE = 0.5
PERSON_PX = 64
"""A picture is squashed only so far that the shortest person expected stays this tall."""
MIN_HEIGHT_PX = 224
MAX_SQUASH = 0.6


class DetrDetector:
    confident_score = 0.97
    """On street footage most boxes that score under 0.9 are false, and most over 0.99 true."""
    passes_per_s = 2.0

    def __init__(self, file: Path, threads: int | None) -> None:
        self._model = OnnxModel(file, threads)

    def detect(self, frame: Frame, search: Search) -> list[Detection]:
        """Best first."""
        width, height = frame.size
        scores, boxes = self._model.run(*inputs(frame.rgb(picture_size(frame.size, search))))
        boxes_px = boxes[0] * (width, height, width, height)
        return [
            Detection(box.clipped(frame.size), float(scores[0, query]))
            for query, box in distinct_boxes(boxes_px, scores[0], MIN_SCORE)
        ]


def picture_size(size: Size, search: Search) -> Size:
    """A small picture is enlarged to `search.side_px`, as a large one is shrunk.

    It takes columns to tell neighbours apart, but tall people are found as well in fewer rows.
    """
    width, height = (max(1, round(side * search.side_px / max(size))) for side in size)
    if not search.least_px:
        return width, height
    rows = max(PERSON_PX / search.least_px * size[1], MAX_SQUASH * height, MIN_HEIGHT_PX)
    return width, min(height, CELL_PX * math.ceil(rows / CELL_PX))
