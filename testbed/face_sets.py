"""The labelled face sets, read as `coopd inspect` would read them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from coopd.api import Box, Frame, Image, Person
from coopd.api.readings import EYES, FACE, HEAD_POSE, OCCLUSION, Eyes, HeadPose
from coopd.config.load import from_table
from coopd.engine.stills import Inspector
from coopd.pictures import read_picture
from testbed.data import FACES, read_csv

Labels = dict[str, str]
MIN_LABEL_IOU = 0.25


@dataclass(frozen=True)
class Reading:
    """Of the labelled face. All is unknown if it was not found."""

    labels: Labels
    pose: HeadPose | None = None
    eyes: Eyes | None = None
    covered: frozenset[str] | None = None


class Method:
    def __init__(self, plugins: dict[str, Any]) -> None:
        self._inspector = Inspector(from_table({"plugins": plugins}))

    def read(
        self, folder: str, every: int = 1, spoil: Callable[[Image], Image] | None = None
    ) -> Iterator[Reading]:
        for labels in read_csv(FACES / folder / "labels.csv")[::every]:
            image = read_picture(FACES / folder / labels["file"])
            people = self._inspector.inspect(Frame.of(spoil(image) if spoil else image))
            person = next((each for each in people if _is_labelled(each, labels)), None)
            if person is None:
                yield Reading(labels)
            else:
                occlusion = person.get(OCCLUSION)
                covered = frozenset(occlusion.covered) if occlusion else None
                yield Reading(labels, person.get(HEAD_POSE), person.get(EYES), covered)


def _is_labelled(person: Person, labels: Labels) -> bool:
    """Where a set gives no box, its labels are those of the largest face."""
    face = person.get(FACE)
    if face is None or "x1" not in labels:
        return True
    return (
        face.box.iou(Box(*(float(labels[key]) for key in ("x1", "y1", "x2", "y2")))) > MIN_LABEL_IOU
    )


def grey(image: Image) -> Image:
    return np.dstack([np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)] * 3)


def dark(image: Image) -> Image:
    """A fifth of the brightness, with sensor noise."""
    noise = np.random.default_rng(0).normal(0, 2, image.shape)
    return np.clip(image * 0.2 + noise, 0, 255).astype(np.uint8)


def backlit(image: Image) -> Image:
    """A dim, hazy middle in a glaring surround."""
    height, width = image.shape[:2]
    middle = np.zeros(image.shape, np.float32)
    cv2.ellipse(middle, ((width / 2, height / 2), (0.95 * width, 1.1 * height), 0), (1, 1, 1), -1)
    soft = np.asarray(cv2.blur(middle, (15, 15)), np.float32)
    return np.asarray(soft * (image * 0.3 + 25) + (1 - soft) * 250, np.uint8)


def at_a_door(image: Image) -> Image:
    """Dim, bluish, soft and compressed."""
    dim = cv2.GaussianBlur(image, (0, 0), 1.5) * np.array([0.35, 0.36, 0.45]) + 12
    _, jpeg = cv2.imencode(".jpg", dim.astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 85])
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), np.uint8)
