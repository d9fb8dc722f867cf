"""Finds people with DETR, which needs the whole picture: it fails on a mosaic of crops."""

from pathlib import Path

from coopd.api import Box, Detection, Frame, Search
from coopd.models.detr.positions import positions
from coopd.models.onnx_runtime import OnnxModel

MIN_SCORE = 0.1


class DetrDetector:
    confident_score = 0.8
    passes_per_s = 2.0

    def __init__(self, file: Path, threads: int | None) -> None:
        self._model = OnnxModel(file, threads)

    def detect(self, frame: Frame, search: Search) -> list[Detection]:
        """Best first. A small picture is enlarged to `search.side_px`, as a large one is shrunk."""
        width, height = frame.size
        scale = search.side_px / max(frame.size)
        size = max(1, round(width * scale)), max(1, round(height * scale))
        scores, boxes = self._model.run(frame.rgb(size)[None], positions(size))
        boxes_px = boxes[0] * (width, height, width, height)
        found = [
            Detection(Box.around((x, y), w, h).clipped(frame.size), score)
            for score, (x, y, w, h) in zip(scores[0].tolist(), boxes_px.tolist(), strict=True)
            if score >= MIN_SCORE
        ]
        return sorted(found, key=lambda detection: -detection.score)
