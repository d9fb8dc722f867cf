"""Makes training pictures: an open face, repainted, rephotographed, and read by the mesh."""

from functools import cached_property

import numpy as np

from coopd.api import Image
from coopd.api.readings import Face
from coopd.config.load import load
from coopd.perception.face import FaceReader
from coopd.perception.face.finder import WEAK_MESH_SCORE, FaceFinder
from coopd.perception.face.mesh import region_of
from coopd.perception.region import Region
from training.faces import camera, sensor, sitters
from training.faces.canvas import Canvas

CLIP_SHARE = 0.06
JITTER = 0.025


class Studio:
    def __init__(self) -> None:
        config = load()
        self._reader, self._finder = FaceReader(config), FaceFinder(config, None)

    @cached_property
    def _stock(self) -> tuple[list[sitters.Sitter], list[sitters.Sitter], list[Image]]:
        london, clips = sitters.from_london(self._reader), sitters.from_clips(self._reader)
        return london, list(clips), sitters.scenes()

    def canvas(self, rng: np.random.Generator, *, sharp: bool) -> Canvas:
        """Unless it must be `sharp`, the face is now and then one from a video."""
        london, clips, scenes = self._stock
        among = london if sharp or rng.random() > CLIP_SHARE else clips
        return Canvas(among[rng.integers(len(among))], scenes, rng)

    def face_in(self, photo: Image) -> Face | None:
        whole = Region((len(photo) / 2, len(photo) / 2), len(photo) / sitters.ROOM)
        face = self._finder.settle(photo, whole, refits=2, least_score=0.0)
        return face if face.score >= WEAK_MESH_SCORE else None

    def followed_in(self, photo: Image, rng: np.random.Generator) -> Face | None:
        """As in a video, where the last frame's mesh says only roughly where to look."""
        if (face := self.face_in(photo)) is None:
            return None
        region, (x, y, scale) = region_of(face), rng.normal(0, JITTER, 3)
        centre = region.centre[0] + x * region.side, region.centre[1] + y * region.side
        return self._finder.mesh.fit(
            photo, Region(centre, region.side * (1 + 2 * scale), region.angle_rad)
        )


def photograph(canvas: Canvas, view: camera.Viewpoint, harshness: float) -> Image:
    pixels = camera.exposed(canvas, view.of(camera.lit(canvas)), harshness)
    return sensor.recorded(canvas, pixels, harshness)
