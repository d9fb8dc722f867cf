"""MediaPipe FaceMesh: 468 points from a square around a face."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import resources

import cv2
import numpy as np
from numpy.typing import NDArray

from coopd.api import Box, Image
from coopd.api.odds import probability
from coopd.api.readings import Eye, Face
from coopd.api.toolkit import Floats
from coopd.config.schema import Config
from coopd.models import catalogue
from coopd.models.folder import model_file
from coopd.models.lite_runtime import LiteModel
from coopd.perception.face.exposure import Exposure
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
MIDLINE = [10, 152]
"""The top of the forehead and the chin."""


class FaceMesh:
    """Runs the FaceMesh network, and loads the iris and hand networks on first use."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._model = LiteModel(model_file(config, catalogue.FACEMESH), taps=TAPS)

    @cached_property
    def iris(self) -> Iris:
        return Iris(self._config)

    @cached_property
    def hands(self) -> Hands:
        return Hands(self._config)

    @cached_property
    def _twins(self) -> NDArray[np.intp]:
        """Each point's counterpart on the other side of the face."""
        with resources.files(__package__).joinpath("twins.txt").open() as file:
            return np.loadtxt(file, np.intp).ravel()

    def fit(self, image: Image, region: Region, closer: Sequence[Region] = ()) -> Face:
        """The mesh of whatever a region shows. Its score says whether that is a face.

        The points are averaged with those of any `closer` views, which takes out some noise.
        """
        pixels = region.cut(image, SIZE, cv2.BORDER_REPLICATE)
        exposure = Exposure.of(pixels)
        points, presence, *maps = self._model.run(exposure.apply(pixels)).values()
        landmarks = region.to_picture(points.reshape(-1, 3), SIZE)
        for view in closer:
            pixels = view.cut(image, SIZE, cv2.BORDER_REPLICATE)
            points, again, *_ = self._model.run(exposure.apply(pixels)).values()
            placed = view.to_picture(points.reshape(-1, 3), SIZE)
            landmarks += placed[self._twins] if view.mirrored else placed
            presence += again
        landmarks /= 1 + len(closer)
        presence /= 1 + len(closer)
        box = Box(*landmarks[:, :2].min(axis=0).tolist(), *landmarks[:, :2].max(axis=0).tolist())
        left, right = landmarks[EYE_CORNERS].mean(axis=1)
        detail = _Detail(
            self, image, exposure, region, box, landmarks, [layer[0] for layer in maps]
        )
        score = probability(presence).item()
        return Face(box, score, landmarks, float(np.linalg.norm(right - left)), detail)


def region_of(face: Face) -> Region:
    """The ROI in which to fit this face next. It follows the midline, which shows in profile."""
    angle_rad = direction_rad(*face.landmarks[MIDLINE]) - math.pi / 2
    return Region.enclosing(face.landmarks, angle_rad, MARGIN)


@dataclass(frozen=True, eq=False, repr=False)
class _Detail:
    """A `FaceDetail` that runs the iris and hand networks only when asked."""

    mesh: FaceMesh
    image: Image
    exposure: Exposure
    region: Region
    box: Box
    landmarks: Floats
    maps: Sequence[Floats]

    @property
    def contrast(self) -> float:
        return (self.exposure.white - self.exposure.black) / 255

    @cached_property
    def eyes(self) -> tuple[Eye, Eye]:
        left, right = self.landmarks[EYE_CORNERS]
        read = partial(self.mesh.iris.read, self.image, self.exposure)
        return read(left, mirrored=False), read(right, mirrored=True)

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
