"""MediaPipe Iris: the lids and iris of one eye."""

from dataclasses import replace

import cv2
import numpy as np

from coopd.api import Image
from coopd.api.readings import Eye
from coopd.api.toolkit import Floats
from coopd.config.schema import Config
from coopd.models import catalogue
from coopd.models.folder import model_file
from coopd.models.lite_runtime import LiteModel
from coopd.perception.face.exposure import Exposure
from coopd.perception.region import Region, direction_rad

SIZE = 64
MARGIN = 2.3
"""The network's view, in eye widths."""
TAPS = ("p_re_lu_9", "p_re_lu_18", "p_re_lu_26", "p_re_lu_44")


class Iris:
    """Runs the Iris network on one eye at a time."""

    def __init__(self, config: Config) -> None:
        self._model = LiteModel(model_file(config, catalogue.IRIS), taps=TAPS)

    def read(self, image: Image, exposure: Exposure, corners: Floats, *, mirrored: bool) -> Eye:
        """The eye between two corners, left one first. The picture's right eye is `mirrored`."""
        region = Region.enclosing(corners, direction_rad(*corners), MARGIN)
        region = replace(region, mirrored=mirrored)
        pixels = region.cut(image, SIZE, cv2.BORDER_REPLICATE)
        contour, iris, *maps = self._model.run(exposure.apply(pixels)).values()
        lids = region.to_picture(contour.reshape(-1, 3)[:16, :2], SIZE)
        centre = region.to_picture(iris[0, :2], SIZE)
        return Eye(lids[:9], lids[9:], centre, np.concatenate([_pool(m[0]) for m in maps]))


def _pool(features: Floats) -> Floats:
    """The mean over the middle half of a map, where the eye is."""
    edge = len(features) // 4
    return np.asarray(features[edge:-edge, edge:-edge].mean(axis=(0, 1)))
