"""Finds people with DETR, which needs the whole picture: it fails on a mosaic of crops."""

from pathlib import Path

from coopd.api import Detection, Frame, Search
from coopd.models.detr.inputs import inputs
from coopd.models.onnx_runtime import OnnxModel
from coopd.perception.suppression import distinct_boxes

MIN_SCORE = 0.5


class DetrDetector:
    confident_score = 0.97
    """On street footage most boxes that score under 0.9 are false, and most over 0.99 true."""
    passes_per_s = 2.0

    def __init__(self, file: Path, threads: int | None) -> None:
        self._model = OnnxModel(file, threads)

    def detect(self, frame: Frame, search: Search) -> list[Detection]:
        """Best first. A small picture is enlarged to `search.side_px`, as a large one is shrunk."""
        width, height = frame.size
        scale = search.side_px / max(frame.size)
        size = max(1, round(width * scale)), max(1, round(height * scale))
        scores, boxes = self._model.run(*inputs(frame.rgb(size)))
        boxes_px = boxes[0] * (width, height, width, height)
        return [
            Detection(box.clipped(frame.size), float(scores[0, query]))
            for query, box in distinct_boxes(boxes_px, scores[0], MIN_SCORE)
        ]
