"""Face finding: BlazeFace proposes candidates, and FaceMesh confirms and refines each."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from coopd.api import Box, Image
from coopd.api.backends import Detection, FaceDetector
from coopd.api.readings import Face
from coopd.config.schema import Config
from coopd.models import catalogue
from coopd.models.folder import model_file
from coopd.models.lite_runtime import LiteModel
from coopd.perception.blaze import BlazeDetector, Hit
from coopd.perception.face.mesh import MARGIN, FaceMesh, region_of
from coopd.perception.region import Region, direction_rad

MIN_SCORE = 0.5
"""For the detector and for the mesh, as in MediaPipe."""
SURE_SCORE = 0.65
WEAK_MESH_SCORE = 0.002
"""The mesh doubts masked faces, so a trusted candidate needs no more than this from it."""
PROMISING_SCORE = 0.02
"""Under one in a hundred meshes that score less are made sure by a refit."""
RETRY_TURN_RAD = 0.45
"""The detector's eye points give a poor angle for a masked or turned face."""
PORTRAIT_SHARE = 0.43
"""A face this large, in sides of its picture, is the picture's subject."""
HEAD_SHARE = 0.55
"""A larger share of the square around a head is more often a whole bent body than a face."""
SAME_FACE_IOU = 0.3
SNUG = 0.92
"""A face whose place is known needs no room to move, and gets more of the network's pixels."""
SETTLED = 0.06
"""A mesh that asks for a region this near the one it got, in sides, gains nothing from a refit."""

MIN_TILE_PX = 200
"""BlazeFace sees such a tile at its full resolution, and finds faces with 6 px between the eyes."""
MAX_LEVELS = 4
"""Bounds the work on a huge photo: faces under about a 200th of its side go unseen."""
TILE_SHRINK = 2.5
TILE_STEP = 0.75
"""Tiles overlap by more than the size of any face too small for the level above."""


@dataclass(frozen=True)
class FaceCandidate:
    """A face that a detector proposes, before a mesh is fitted."""

    box: Box
    score: float
    angle_rad: float = 0.0
    trusted: bool = False
    """There is further evidence that it is a face, so a weak mesh score is accepted."""

    @classmethod
    def of(cls, hit: Hit) -> FaceCandidate:
        return cls(hit.box, hit.score, direction_rad(*hit.keypoints[:2]))


def _full_range(config: Config) -> BlazeDetector:
    model = LiteModel(model_file(config, catalogue.BLAZEFACE))
    return BlazeDetector(model, grids=[(48, 1)], black=-1)


class WholeImageFaces:
    """A `FaceDetector` that takes one look with BlazeFace, and fits no mesh."""

    def __init__(self, config: Config) -> None:
        self._network = _full_range(config)

    def detect(self, image: Image) -> list[Detection]:
        height, width = image.shape[:2]
        hits = self._network.detect(
            image, Region((width / 2, height / 2), max(width, height)), MIN_SCORE
        )
        return [Detection(hit.box, hit.score) for hit in hits]


class BlazeFace:
    """BlazeFace's full-range and short-range networks."""

    def __init__(self, config: Config) -> None:
        near = LiteModel(model_file(config, catalogue.BLAZEFACE_SHORT))
        self._far = _full_range(config)
        self._near = BlazeDetector(near, grids=[(16, 2), (8, 6)], black=-1)

    def far(self, image: Image, region: Region) -> list[FaceCandidate]:
        """Faces from a fifteenth to half of the region's side."""
        return [FaceCandidate.of(hit) for hit in self._far.detect(image, region, MIN_SCORE)]

    def near(self, image: Image, region: Region) -> list[FaceCandidate]:
        """Faces from a fifth of the region's side to all of it."""
        return [FaceCandidate.of(hit) for hit in self._near.detect(image, region, MIN_SCORE)]


class FaceFinder:
    """Proposes faces with BlazeFace or a plugin's detector, and fits meshes to them."""

    def __init__(self, config: Config, detector: FaceDetector | None) -> None:
        self._detector = detector or BlazeFace(config)
        self.mesh = FaceMesh(config)

    def at_head(self, image: Image, head: Box) -> Iterator[FaceCandidate]:
        """Candidates in a square. The second network runs only if the caller asks for more."""
        if isinstance(self._detector, BlazeFace):
            for look in (self._detector.far, self._detector.near):
                for found in look(image, Region(head.centre, head.width)):
                    fits = found.box.width <= HEAD_SHARE * head.width
                    yield replace(found, trusted=fits and found.score >= SURE_SCORE)
        else:
            yield from _from_plugin(self._detector, image, head)

    def everywhere(self, image: Image) -> list[FaceCandidate]:
        """Candidates of every size, best first. One face may be proposed several times."""
        height, width = image.shape[:2]
        if not isinstance(self._detector, BlazeFace):
            return _from_plugin(self._detector, image, Box(0, 0, width, height))
        centre, side = (width / 2, height / 2), max(width, height)
        found = self._detector.near(image, Region(centre, side))
        for region in (Region(centre, 2 * side), *tiles(width, height)):
            found += self._detector.far(image, region)

        def is_trusted(box: Box) -> bool:
            sightings = sum(box.iou(other.box) > SAME_FACE_IOU for other in found)
            return sightings > 1 or box.width >= PORTRAIT_SHARE * side

        found.sort(key=lambda each: -each.score)
        return [replace(each, trusted=is_trusted(each.box)) for each in found]

    def confirm(self, image: Image, candidate: FaceCandidate, *, always_refit: bool) -> Face | None:
        """Fit a mesh to a candidate; `None` if it proves to be no face.

        `always_refit` tries harder, for a still picture that has no next frame.
        """
        box, faces = candidate.box, []
        side = MARGIN * max(box.width, box.height)
        for turn_rad in (0, RETRY_TURN_RAD, -RETRY_TURN_RAD) if candidate.trusted else (0,):
            region = Region(box.centre, side, candidate.angle_rad + turn_rad)
            patient = always_refit or (candidate.trusted and not turn_rad)
            faces.append(self.settle(image, region, 2, 0.0 if patient else PROMISING_SCORE))
            if faces[-1].score >= MIN_SCORE:
                return faces[-1]
        best = max(faces, key=lambda face: face.score)
        return best if candidate.trusted and best.score >= WEAK_MESH_SCORE else None

    def polish(self, image: Image, face: Face) -> Face:
        """The best mesh that can be had, for a picture with no next frame to average with."""
        region = region_of(face)
        snug = replace(region, side=region.side * SNUG)
        return self.mesh.fit(image, region, [snug, replace(snug, mirrored=True)])

    def settle(self, image: Image, region: Region, refits: int, least_score: float) -> Face:
        """Fit a mesh, and again in the region that it asks for, until that stops moving.

        One that scores under `least_score` is left as it is.
        """
        face = self.mesh.fit(image, region)
        for _ in range(refits):
            wanted = region_of(face)
            moved = math.dist(wanted.centre, region.centre) + abs(wanted.side - region.side) / 2
            turned_rad = abs(math.remainder(wanted.angle_rad - region.angle_rad, math.tau))
            if face.score < least_score or moved / region.side + turned_rad / 4 < SETTLED:
                break
            refit = self.mesh.fit(image, wanted)
            if refit.score < min(face.score, MIN_SCORE):
                break
            face, region = refit, wanted
        return face


def tiles(width: int, height: int) -> Iterator[Region]:
    """The whole picture, then ever smaller overlapping squares that cover it."""
    side = float(max(width, height))
    for _ in range(MAX_LEVELS):
        for y in _centres(height, side):
            for x in _centres(width, side):
                yield Region((x, y), side)
        if side < 1.5 * MIN_TILE_PX:
            return
        side = max(side / TILE_SHRINK, MIN_TILE_PX)


def _centres(length: int, side: float) -> list[float]:
    if length <= side:
        return [length / 2]
    count = 1 + math.ceil((length - side) / (side * TILE_STEP))
    return list(np.linspace(side / 2, length - side / 2, count).tolist())


def _from_plugin(detector: FaceDetector, image: Image, box: Box) -> list[FaceCandidate]:
    """Candidates from a plugin's detector. None is trusted, as its scores have their own scale."""
    x1, y1, x2, y2 = map(round, box.clipped((image.shape[1], image.shape[0])).xyxy)
    part = image[y1:y2, x1:x2]
    found = sorted(detector.detect(part) if part.size else [], key=lambda each: -each.score)
    boxes = (each.box for each in found)
    return [
        FaceCandidate(Box(b.x1 + x1, b.y1 + y1, b.x2 + x1, b.y2 + y1), MIN_SCORE) for b in boxes
    ]
