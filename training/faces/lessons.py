"""Asks a recogniser how well it still knows open faces once a camera has spoiled them."""

import copy
import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from coopd.api import Image
from coopd.api.toolkit import Floats
from coopd.models.folder import sha256
from coopd.perception.alignment import MESH_POINTS
from testbed.data import ROOT
from testbed.recogniser import Recogniser
from training.faces import covers, looks
from training.faces.camera import Viewpoint
from training.faces.canvas import Array, Canvas, floats
from training.faces.sitters import SIZE
from training.faces.studio import Studio, photograph

VIEWS = 3
"""Of each enrolled look."""
HARSHNESS = 0.25, 0.9
"""Each view is photographed once at each."""
COVERED_SHARE = 0.45
MIRRORED_ORDER = [1, 0, 2, 4, 3]


@dataclass(frozen=True)
class Lesson:
    photo: Image
    similarity: float
    """The cosine to the same face, bare, frontal and well photographed."""
    clarity: float
    """The cosine to the same view and covers, well photographed: what the camera has left."""


class Enrolment:
    """A canvas as a recogniser first saw it."""

    def __init__(self, teacher: Recogniser, canvas: Canvas) -> None:
        self._teacher, self._points = teacher, canvas.points[MESH_POINTS].mean(axis=1)
        self.vector = teacher.embed(_as_image(canvas.pixels), self._points)

    def embed(self, photo: Image, view: Viewpoint) -> Floats:
        """Aligned by where the features truly are, so that the mesh's errors teach nothing."""
        seen = view.places(self._points)
        seen = seen[MIRRORED_ORDER] if seen[0, 0] > seen[1, 0] else seen
        return self._teacher.embed(photo, floats((seen + 0.5) * len(photo) / SIZE - 0.5))


def lessons(studio: Studio, teacher: Path, people: int) -> list[Lesson]:
    """The teacher takes most of the time, so its answers are kept in `build`."""
    cache = ROOT / "build" / f"lessons-{sha256(teacher)[:12]}-{people}.pickle"
    if not cache.exists():
        recogniser, rng = Recogniser(teacher), np.random.default_rng(0)
        made = [each for _ in range(people) for each in _of_one_person(studio, recogniser, rng)]
        cache.parent.mkdir(exist_ok=True)
        cache.write_bytes(pickle.dumps(made))
    return list(pickle.loads(cache.read_bytes()))


def _of_one_person(
    studio: Studio, teacher: Recogniser, rng: np.random.Generator
) -> Iterator[Lesson]:
    bare = studio.canvas(rng, sharp=True)
    if bare.chance(0.3):
        looks.move_lids(bare, bare.between(0.3, 0.9))
    # Enrolment comes after this, so that no skin tone, beard or glasses count against anyone.
    looks.vary(bare)
    enrolment = Enrolment(teacher, bare)
    for _ in range(VIEWS):
        canvas = copy.copy(bare)
        canvas.pixels = bare.pixels.copy()
        if canvas.chance(COVERED_SHARE):
            covers.cover(canvas)
        view = Viewpoint.random(canvas)
        ideal = enrolment.embed(_as_image(view.of(canvas.pixels)), view)
        for harshness in HARSHNESS:
            photo = photograph(canvas, view, harshness)
            probe = enrolment.embed(photo, view)
            yield Lesson(photo, float(probe @ enrolment.vector), float(probe @ ideal))


def _as_image(pixels: Array) -> Image:
    return np.asarray(cv2.convertScaleAbs(np.maximum(pixels, 0), alpha=255), np.uint8)
