"""Finds people with DETR, by change-based inference.

A fixed camera's picture is mostly as it was. So the backbone, which is most of the work, runs only
where pixels have changed, and its earlier features stand for the rest. The transformer always sees
the whole picture: it fails on a crop or a mosaic.

`python -m training.calibrate_detr` makes `coopd/models/detr/ranges.json`, for quantisation.
`python -m training.prune_detr` makes `units.json` beside it, for pruning.
"""

import math
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from coopd.api import Frame, Image, Size
from coopd.api.backends import Detection, Search
from coopd.models.detr.inputs import CELL_PX, PATCH_PX, Features, inputs, partial_inputs
from coopd.models.onnx_runtime import OnnxModel
from coopd.perception.suppression import distinct_boxes

MIN_SCORE = 0.5
PERSON_PX = 64
"""A picture is squashed only so far that the shortest person expected stays this tall."""
MIN_HEIGHT_PX = 224
MAX_SQUASH = 0.6

CHANGE_LEVELS, CHANGED_SHARE = 20, 0.04
"""A patch has changed if this share of its pixels differ by more than that, out of 255."""
REACH, CONTEXT = 1, 1
"""In patches: how far a change alters features, and how much more the backbone is shown."""
CLEAR_OF_CUT = 3
"""In patches. This far inside the part that the backbone is shown, its features are close to a
whole pass's. They replace the old ones, which may miss a change too faint to notice."""
DISTANT_PX = 45
"""People shorter than this in the frame are barely found by a whole pass, so nothing is reused."""
SIZES_KEPT = 4


@dataclass(frozen=True, eq=False)
class _Pass:
    pixels: Image
    """Each patch as it was when its features were computed, so that slow change adds up."""
    features: Features
    found: list[Detection]


class DetrDetector:
    """A `PeopleDetector` that runs DETR, reusing backbone features where nothing has changed."""

    confident_score = 0.97
    """On street footage most boxes that score under 0.9 are false, and most over 0.99 true."""
    passes_per_s = 2.0

    def __init__(self, file: Path, threads: int | None) -> None:
        self._model = OnnxModel(file, threads)

    def detect(self, frame: Frame, search: Search) -> list[Detection]:
        """The people in a frame, best first. No regions, or distant people, mean a whole pass."""
        size, passes = picture_size(frame.size, search), search.memory
        earlier = passes.pop(size, None)
        reuses = search.regions and not 0 < search.least_px < DISTANT_PX
        passes[size] = self._pass(frame, frame.rgb(size), earlier if reuses else None)
        if len(passes) > SIZES_KEPT:
            del passes[next(iter(passes))]
        return list(passes[size].found)

    def _pass(self, frame: Frame, pixels: Image, earlier: _Pass | None) -> _Pass:
        if earlier is None:
            given = inputs(pixels)
        else:
            stale = _dilated(changed_patches(pixels, earlier.pixels), REACH)
            if not stale.any():
                return earlier
            needed = _dilated(stale, CONTEXT)
            shown = np.outer(needed.any(axis=1), needed.any(axis=0))
            stale |= ~_dilated(~shown, CLEAR_OF_CUT)
            given = partial_inputs(pixels, earlier.features, stale, shown)
            mask = stale.repeat(PATCH_PX, 0).repeat(PATCH_PX, 1).view(np.uint8)
            pixels = np.asarray(cv2.copyTo(pixels, mask, earlier.pixels.copy()), np.uint8)
        scores, boxes, features = self._model.run(*given)
        found = [
            Detection(box.clipped(frame.size), float(scores[0, query]))
            for query, box in distinct_boxes(boxes[0] * (frame.size * 2), scores[0], MIN_SCORE)
        ]
        return _Pass(pixels, features, found)


def changed_patches(one: Image, other: Image) -> NDArray[np.bool_]:
    """A mask of the patches in which two pictures differ."""
    same = cv2.inRange(cv2.absdiff(one, other), (0, 0, 0), (CHANGE_LEVELS,) * 3)
    shares = cv2.resize(same, None, fx=1 / PATCH_PX, fy=1 / PATCH_PX, interpolation=cv2.INTER_AREA)
    return shares < 255 * (1 - CHANGED_SHARE)


def _dilated(patches: NDArray[np.bool_], by: int) -> NDArray[np.bool_]:
    return cv2.dilate(patches.view(np.uint8), np.ones((2 * by + 1,) * 2, np.uint8)) > 0


def picture_size(size: Size, search: Search) -> Size:
    """The network's input size: the picture enlarged or shrunk to `search.side_px`, in patches.

    It takes columns to tell neighbours apart, but tall people are found as well in fewer rows.
    """
    patches = (side * search.side_px / max(size) / PATCH_PX for side in size)
    width, height = (PATCH_PX * max(1, round(count)) for count in patches)
    if not search.least_px:
        return width, height
    rows = max(PERSON_PX / search.least_px * size[1], MAX_SQUASH * height, MIN_HEIGHT_PX)
    return width, min(height, CELL_PX * math.ceil(rows / CELL_PX))
