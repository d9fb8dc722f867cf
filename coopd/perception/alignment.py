"""Five-point face alignment: cuts a face as ArcFace expects it, if it is worth embedding."""

import cv2
import numpy as np

from coopd.api import Box, Frame, Image, Size
from coopd.api.readings import Face
from coopd.api.toolkit import Floats
from coopd.config.schema import Config
from coopd.perception.face.finder import FaceFinder
from coopd.perception.face.reader import head_square

SIDE_PX = 112
TEMPLATE = np.array(
    [
        [38.2946, 51.6963],
        [73.5318, 51.5014],
        [56.0252, 71.7366],
        [41.5493, 92.3655],
        [70.7299, 92.2041],
    ]
)
"""Where InsightFace puts the eyes, the nose's tip and the mouth's corners."""
MESH_POINTS = [[33, 133], [362, 263], [4, 4], [61, 61], [291, 291]]
"""The same five, each as the middle of two of FaceMesh's points."""

MIN_EYE_DISTANCE_PX = 16
MIN_BODY_PX = 4 * MIN_EYE_DISTANCE_PX
"""No narrower body has such a face, so it is not searched."""
MIN_MESH_SCORE = 0.9
"""The mesh is less sure of masks and of full profiles."""
MAX_MISFIT_PX = 8.0
"""The five points' distance from the template once aligned: reached near 45 degrees of yaw."""


class FaceAligner:
    """Finds a person's face and aligns it for a face embedder."""

    def __init__(self, config: Config) -> None:
        self._finder = FaceFinder(config, None)

    def face_of(self, frame: Frame, body: Box, size: Size) -> Image | None:
        """The aligned face on top of a body, if it is large, sure and shaped like a face."""
        if min(body.width, body.height) < MIN_BODY_PX:
            return None
        image = frame.rgb()
        candidates = self._finder.at_head(image, head_square(body))
        own = next((each for each in candidates if tops(body, each.box)), None)
        face = self._finder.confirm(image, own, always_refit=False) if own else None
        if face is None or not is_clear(face) or face.box.covered_by(Box(0, 0, *frame.size)) < 0.9:
            return None
        return aligned(image, five_points(face), size)


def tops(body: Box, face: Box) -> bool:
    """Whether a face is at the middle of a body's top.

    A neighbour's face can lie in a body's box, but seldom at the middle of its top.
    """
    x, y = face.centre
    return abs(x - body.centre[0]) < body.width / 4 and 0 < y - body.y1 < 1.5 * face.height


def is_clear(face: Face) -> bool:
    """Whether a face is large, sure and frontal enough to embed."""
    if face.eye_distance_px < MIN_EYE_DISTANCE_PX or face.score < MIN_MESH_SCORE:
        return False
    return misfit_px(five_points(face)) <= MAX_MISFIT_PX


def five_points(face: Face) -> Floats:
    """The eyes, the nose's tip and the mouth's corners."""
    return np.asarray(face.landmarks[MESH_POINTS, :2].mean(axis=1))


def misfit_px(points: Floats) -> float:
    """The root of the mean squared distance from the template, after alignment."""
    matrix = _similarity(points)
    errors = points @ matrix[:, :2].T + matrix[:, 2] - TEMPLATE
    return float(np.sqrt((errors**2).sum(axis=1).mean()))


def aligned(image: Image, points: Floats, size: Size) -> Image:
    """Warp a face onto the template, as an image of `size`."""
    matrix = _similarity(points) * np.array(size)[:, None] / SIDE_PX
    return np.asarray(cv2.warpAffine(image, matrix, size), np.uint8)


def _similarity(points: Floats) -> Floats:
    """The turn, scale and shift that bring five points nearest the template, as 2 x 3.

    With points as complex numbers, that is the least-squares line through them.
    """
    factor, shift = np.polyfit(points @ [1, 1j], TEMPLATE @ [1, 1j], 1)
    cos, sin = factor.real, factor.imag
    return np.array([[cos, -sin, shift.real], [sin, cos, shift.imag]], np.float32)
