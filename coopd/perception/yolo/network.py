"""Decodes the raw output of an Ultralytics export into people."""

import ast
from pathlib import Path

import cv2
import numpy as np

from coopd.api import Box, Image
from coopd.api.backends import Detection
from coopd.api.readings import Joint, Skeleton
from coopd.api.toolkit import Floats
from coopd.errors import CoopdError
from coopd.models.onnx_runtime import OnnxModel
from coopd.perception.suppression import distinct_boxes

MASK_SIDE_PX = 128
"""The most that a mask's longer side needs: the network draws it at a quarter of the scale."""


class YoloNetwork:
    """Runs an Ultralytics ONNX export.

    Each candidate is a box, a score for each class, then keypoints or mask coefficients.
    """

    def __init__(self, file: Path, threads: int | None) -> None:
        self._model = OnnxModel(file, threads)
        about = self._model.metadata
        if problem := _unusable(self._model):
            raise CoopdError(f"{file}: {problem}; name the .pt file in [models] people instead")
        classes = list(ast.literal_eval(about["names"]).values())
        # A model that was trained on people alone may call them anything.
        if "person" not in classes and len(classes) > 1:
            raise CoopdError(f"{file}: none of this model's classes is named person")
        self._person = classes.index("person") if "person" in classes else 0
        self._classes = len(classes)
        self._has_skeleton = about.get("kpt_shape") == str([len(Joint), 3])
        self.stride = int(about["stride"])
        """A picture's sides must be multiples of this."""

    def find(self, picture: Image, min_score: float) -> list[Detection]:
        """The people in an RGB picture, best first, in its pixels. Boxes may pass its edge."""
        candidates, *prototypes = self._model.run(cv2.dnn.blobFromImage(picture, 1 / 255))
        boxes, classes, extras = np.split(candidates[0].T, [4, 4 + self._classes], axis=1)
        scores = classes[:, self._person].copy()
        likely = np.flatnonzero(scores > min_score)
        scores[likely[classes[likely].argmax(axis=1) != self._person]] = 0
        found = []
        for row, box in distinct_boxes(boxes, scores, min_score):
            skeleton = _skeleton(extras[row]) if self._has_skeleton else None
            mask = _mask(extras[row], prototypes[0][0], box, len(picture)) if prototypes else None
            found.append(Detection(box, float(scores[row]), skeleton, mask))
        return found


def _unusable(model: OnnxModel) -> str | None:
    about = model.metadata
    if about.get("task") not in ("detect", "segment", "pose"):
        return "not an Ultralytics detect, segment or pose export"
    if about.get("end2end") == "True" or "'nms': True" in about.get("args", ""):
        return "its export has suppression built in"
    if about.get("head") == "RTDETRDecoder":
        return "RT-DETR is not supported"
    if model.input_shapes[0][2:] != [None, None]:
        return "it was exported for one picture size, without dynamic=True"
    return None


def _skeleton(values: Floats) -> Skeleton:
    rows = values.reshape(len(Joint), 3).copy()
    return Skeleton(rows[:, :2], rows[:, 2])


def _mask(coefficients: Floats, prototypes: Floats, box: Box, picture_height: int) -> Image:
    """The weighted sum of the prototypes, sampled over the box."""
    logits = np.tensordot(coefficients, prototypes, axes=1)
    cells_per_px = len(logits) / picture_height
    shrink = max(1.0, max(box.width, box.height) / MASK_SIDE_PX)
    size = max(1, round(box.width / shrink)), max(1, round(box.height / shrink))
    steps = np.array([box.width, box.height]) / size * cells_per_px
    first = np.array([box.x1, box.y1]) * cells_per_px + steps / 2 - 0.5
    matrix = np.column_stack([np.diag(steps), first])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    sampled = cv2.warpAffine(logits, matrix, size, None, flags, cv2.BORDER_REPLICATE)
    return (sampled > 0).astype(np.uint8)
