"""The open faces that training starts from, each cut out upright at one size."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import cv2
import numpy as np
from scipy.interpolate import griddata

from coopd.api import Frame, Image
from coopd.api.readings import Face
from coopd.api.toolkit import Floats
from coopd.perception.face import FaceReader
from coopd.perception.face.mesh import region_of
from coopd.pictures import read_picture
from coopd.sources.decode import read_frames
from testbed import london
from testbed.data import VIDEO

SIZE = 224
ROOM = 1.17
"""The cut, in sides of the mesh's region: the face keeps the size at which the mesh sees it."""
DEPTH_CELLS = 32

CLIPS = [
    *(f"falls/gmdcsa24/{name}.mp4" for name in ("s1_adl_10", "s1_fall_13", "s1_fall_14")),
    *(f"falls/gmdcsa24/{name}.mp4" for name in ("s3_adl_07", "s3_adl_19", "s3_fall_16")),
]
"""Nobody eats, drinks or telephones in these. The Intel face clips are kept for the figures."""
TEXTURE_CLIPS = [
    "retail/intel/store-aisle-detection.from-gif.mp4",
    "zone/intel/one-by-one-person-detection.mp4",
    *CLIPS,
]
MIN_EYE_DISTANCE_PX = 14


@dataclass(frozen=True, eq=False)
class Sitter:
    image: Image
    points: Floats
    """The mesh's x and y in the image."""
    lids: list[tuple[Floats, Floats]]
    """Each eye's upper and lower lid, from corner to corner, left to right."""
    depth: Floats
    """A coarse map over the image, in pixels."""
    normals: Floats
    """Unit vectors at half the image's size: to the right, down, and toward the camera."""
    eye_distance_px: float
    """In the source, which bounds the detail that the image has."""


def from_london(reader: FaceReader) -> list[Sitter]:
    images = map(read_picture, london.training_files())
    return [_cut(image, reader.find_all(Frame.of(image))[0]) for image in images]


def from_clips(reader: FaceReader) -> Iterator[Sitter]:
    for clip in CLIPS:
        for frame in islice(read_frames(VIDEO / clip), 0, None, 8):
            for face in reader.find_all(frame)[:1]:
                if face.score > 0.999 and face.eye_distance_px >= MIN_EYE_DISTANCE_PX:
                    yield _cut(frame.rgb(), face)


def scenes() -> list[Image]:
    """Rooms, shelves and clothes, to cut textures from."""
    return [next(read_frames(VIDEO / clip)).rgb() for clip in TEXTURE_CLIPS]


def _cut(image: Image, face: Face) -> Sitter:
    assert face.detail
    region = region_of(face)
    region = replace(region, side=region.side * ROOM)
    points = region.to_cut(face.landmarks, SIZE)
    lids = []
    for eye in face.detail.eyes:
        lower = region.to_cut(eye.lower_lid, SIZE)
        upper = np.vstack([lower[0], region.to_cut(eye.upper_lid, SIZE), lower[-1]])
        lids.append((upper[np.argsort(upper[:, 0])], lower[np.argsort(lower[:, 0])]))
    z = face.landmarks[:, 2] * SIZE / region.side
    cells = (np.arange(DEPTH_CELLS) + 0.5) * SIZE / DEPTH_CELLS
    depth = griddata(points, z, tuple(np.meshgrid(cells, cells)), fill_value=z.max())
    smooth = np.asarray(cv2.GaussianBlur(depth.astype(np.float32), (0, 0), 0.7), np.float32)
    cut = region.cut(image, SIZE, cv2.BORDER_REPLICATE)
    return Sitter(cut, points, lids, smooth, _normals(points, z), face.eye_distance_px)


def _normals(points: Floats, z: Floats) -> Floats:
    cells = np.arange(0.5, SIZE, 2)
    depth = griddata(points, z, tuple(np.meshgrid(cells, cells)), fill_value=z.max())
    down, across = np.gradient(cv2.GaussianBlur(depth.astype(np.float32), (0, 0), 1), 2)
    normals = np.dstack([across, down, np.ones_like(down)])
    return np.asarray(normals / np.linalg.norm(normals, axis=2, keepdims=True), np.float32)
