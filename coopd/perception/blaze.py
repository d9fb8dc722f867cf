"""MediaPipe's single-shot detectors of faces and palms, which share one output format."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coopd.api import Box, Image
from coopd.api.odds import log_odds, probability
from coopd.api.toolkit import Floats
from coopd.models.lite_runtime import LiteModel
from coopd.perception.region import Region

SAME_OBJECT_IOU = 0.3


@dataclass(frozen=True, eq=False)
class Hit:
    """A detection, in pixels of the picture. Its box has its size and centre, but is not turned."""

    box: Box
    score: float
    keypoints: Floats


class BlazeDetector:
    """Runs a Blaze network and decodes its anchors.

    `grids` gives each output layer's cells along a side and anchors in a cell.
    """

    def __init__(self, model: LiteModel, grids: Sequence[tuple[int, int]], black: float) -> None:
        self._model = model
        self._size = model.input_shape[1]
        self._black = black
        """The input value of a black pixel. White is 1."""
        self._anchors = np.concatenate([_anchors(self._size, *grid) for grid in grids])

    def detect(self, image: Image, region: Region, min_score: float) -> list[Hit]:
        """The detections in a region of an RGB image, best first."""
        pixels = region.cut(image, self._size).astype(np.float32)
        offsets, logits = self._model.run(pixels * ((1 - self._black) / 255) + self._black).values()
        kept = np.flatnonzero(logits > log_odds(min_score))
        scores = probability(logits.ravel()[kept])
        # Each row is a centre, a width and height, then the keypoints.
        rows = offsets[0, kept].reshape(len(kept), offsets.shape[2] // 2, 2)
        sides = rows[:, 1].max(axis=1) * region.side / self._size
        points = region.to_picture(rows + self._anchors[kept, None], self._size)
        return _blend(scores, sides, np.delete(points, 1, axis=1))


def _anchors(size: int, cells: int, per_cell: int) -> Floats:
    centres = (np.arange(cells) + 0.5) * size / cells
    grid = np.stack(np.meshgrid(centres, centres), axis=-1, dtype=np.float32)
    return grid.reshape(-1, 2).repeat(per_cell, axis=0)


def _blend(scores: Floats, sides: Floats, points: Floats) -> list[Hit]:
    """Average the anchors that saw the same object, which is steadier than keeping the best."""

    def square(side: float, centre: Floats) -> Box:
        return Box.around((float(centre[0]), float(centre[1])), float(side), float(side))

    boxes = [square(side, row[0]) for side, row in zip(sides, points, strict=True)]
    left = np.argsort(-scores).tolist()
    hits = []
    while left:
        best = left[0]
        same = [best, *(i for i in left[1:] if boxes[i].iou(boxes[best]) > SAME_OBJECT_IOU)]
        mean = np.average(points[same], axis=0, weights=scores[same])
        side = float(np.average(sides[same], weights=scores[same]))
        hits.append(Hit(square(side, mean[0]), float(scores[best]), mean[1:]))
        left = [i for i in left if i not in same]
    return hits
