"""MediaPipe FaceMesh: 468 points from a square around a face."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.special import expit

from coopd.api import Box, Eye, Face, Floats, Image
from coopd.config.schema import Config
from coopd.models import catalogue
from coopd.models.folder import model_file
from coopd.models.lite_runtime import LiteModel
from coopd.perception.face.hands import Hands
from coopd.perception.face.iris import Iris
from coopd.perception.region import Region, direction_rad

SIZE = 192
MARGIN = 1.5
"""The network's view, in face sizes."""
TAPS = ("p_re_lu_6", "p_re_lu_9", "p_re_lu_12", "p_re_lu_15", "p_re_lu_17")
"""The last layer at each resolution, from 48 x 48 to 3 x 3."""
EYE_CORNERS = np.array([[33, 133], [362, 263]])
"""From the picture's left to its right."""


class FaceMesh:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._model = LiteModel(model_file(config, catalogue.FACEMESH), taps=TAPS)

    @cached_property
    def iris(self) -> Iris:
        return Iris(self._config)

    @cached_property
    def hands(self) -> Hands:
        return Hands(self._config)

    def fit(self, image: Image, region: Region) -> Face:
        """The mesh of whatever a region shows. Its score says whether that is a face."""
        pixels = region.cut(image, SIZE, cv2.BORDER_REPLICATE)
        points, presence, *maps = self._model.run(pixels / np.float32(255)).values()
        landmarks = region.to_picture(points.reshape(-1, 3), SIZE)
        box = Box(*landmarks[:, :2].min(axis=0).tolist(), *landmarks[:, :2].max(axis=0).tolist())
        left, right = landmarks[EYE_CORNERS].mean(axis=1)
        detail = _Detail(self, image, region, box, landmarks, [layer[0] for layer in maps])
        score = float(expit(presence.item()))
        return Face(box, score, landmarks, float(np.linalg.norm(right - left)), detail)


def region_of(face: Face) -> Region:
    """Where the network fits this face best."""
    angle_rad = direction_rad(*face.landmarks[[EYE_CORNERS[0, 0], EYE_CORNERS[1, 1]]])
    return Region.enclosing(face.landmarks, angle_rad, MARGIN)


@dataclass(frozen=True, eq=False, repr=False)
class _Detail:
    mesh: FaceMesh
    image: Image
    region: Region
    box: Box
    landmarks: Floats
    maps: Sequence[Floats]

    @cached_property
    def eyes(self) -> tuple[Eye, Eye]:
        left, right = self.landmarks[EYE_CORNERS]
        read = self.mesh.iris.read
        return read(self.image, left, mirrored=False), read(self.image, right, mirrored=True)

    @cached_property
    def hands(self) -> Sequence[Floats]:
        return self.mesh.hands.near(self.image, self.box)

    def features(self, points: Floats) -> Floats:
        shares = self.region.to_cut(points, 1)
        return np.concatenate([_sample(layer, shares) for layer in self.maps], axis=1)


def _sample(layer: Floats, shares: Floats) -> Floats:
    """Bilinear samples of a square map, at positions from 0 to 1."""
    last = len(layer) - 1
    cells = np.clip(shares * len(layer) - 0.5, 0, last)
    low = np.minimum(cells.astype(int), last - 1)
    x, y = low.T
    right, down = (cells - low).astype(np.float32).T[..., None]
    top = layer[y, x] * (1 - right) + layer[y, x + 1] * right
    bottom = layer[y + 1, x] * (1 - right) + layer[y + 1, x + 1] * right
    return np.asarray(top * (1 - down) + bottom * down)
