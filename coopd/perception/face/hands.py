"""MediaPipe's palm detector and hand points, run around a face."""

import math

import numpy as np

from coopd.api import Box, Image
from coopd.api.toolkit import Floats
from coopd.config.schema import Config
from coopd.models import catalogue
from coopd.models.folder import model_file
from coopd.models.lite_runtime import LiteModel
from coopd.perception.blaze import BlazeDetector, Hit
from coopd.perception.region import Region, direction_rad

SIZE = 224
SEARCH_FACES = 2.6
"""The side of the search, in face heights: any hand that reaches the face has its palm here."""
MIN_PALM_SCORE = 0.5
MIN_HAND_SCORE = 0.9
"""Above MediaPipe's 0.5, as a bare face can pass for a hand at 0.8."""
WRIST, MIDDLE_KNUCKLE = 0, 2
"""Among the palm detector's keypoints."""
HAND_PALMS = 2.6
"""The side of a hand's region, in palm sizes, as in MediaPipe."""


class Hands:
    """Finds the hands near a face."""

    def __init__(self, config: Config) -> None:
        palm = LiteModel(model_file(config, catalogue.PALM))
        self._palms = BlazeDetector(palm, grids=[(24, 2), (12, 6)], black=0)
        self._points = LiteModel(model_file(config, catalogue.HAND))

    def near(self, image: Image, face: Box) -> list[Floats]:
        """Up to two hands, each as 21 points."""
        x, y = face.centre
        search = Region((x, y + face.height / 4), SEARCH_FACES * face.height)
        hands = []
        for palm in self._palms.detect(image, search, MIN_PALM_SCORE)[:2]:
            region = _hand_region(palm)
            pixels = np.divide(region.cut(image, SIZE), 255, dtype=np.float32)
            points, score, *_ = self._points.run(pixels).values()
            if score.item() >= MIN_HAND_SCORE:
                hands.append(region.to_picture(points.reshape(-1, 3)[:, :2], SIZE))
        return hands


def _hand_region(palm: Hit) -> Region:
    """A square with the fingers pointing up, moved half a palm toward them."""
    pointing_rad = direction_rad(palm.keypoints[WRIST], palm.keypoints[MIDDLE_KNUCKLE])
    (x, y), side = palm.box.centre, palm.box.width
    centre = x + math.cos(pointing_rad) * side / 2, y + math.sin(pointing_rad) * side / 2
    return Region(centre, HAND_PALMS * side, pointing_rad + math.pi / 2)
