"""The colour of each person's torso in a frame: the median in CIELAB."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from coopd.api import Box, Frame, Size
from coopd.api.backends import Detection

Colour = tuple[float, float, float]
"""CIELAB: lightness from 0 to 100, green to red, blue to yellow."""

GRID = 20, 40
"""The columns and rows to which a person's box is scaled."""
SHOULDERS, WAIST = 0.2, 0.5
"""Down from the top of the head, in statures."""
STATURE_IN_WIDTHS = 2.5
AT_BOTTOM = 0.98
TRUNK_COLUMNS = slice(6, 14)
"""Stands in for the mask where the detector gives none."""
HIDDEN_SHARE = 0.3


@dataclass(frozen=True, slots=True)
class Torso:
    """One person's torso colour in one frame."""

    box: Box
    """The whole person's."""
    colour: Colour
    hidden: bool
    """Someone stands in front, so the colour may be theirs."""


def read_torsos(frame: Frame, people: Sequence[Detection]) -> list[Torso]:
    """The torso of each detected person, in the same order."""
    torsos = []
    for person in people:
        rows = torso_rows(person.box, frame.size)
        hidden = any(_hides(other.box, person.box, rows) for other in people)
        torsos.append(Torso(person.box, _colour(frame, person, rows), hidden))
    return torsos


def torso_rows(body: Box, size: Size) -> slice:
    """The rows of `GRID` from shoulders to waist. Someone cut off below is sized by their width."""
    heights = 1.0
    if body.y2 > AT_BOTTOM * size[1]:
        heights = min(max(1.0, STATURE_IN_WIDTHS * body.width / body.height), STATURE_IN_WIDTHS)
    top, bottom = (round(min(1.0, share * heights) * GRID[1]) for share in (SHOULDERS, WAIST))
    return slice(top, bottom)


def _colour(frame: Frame, person: Detection, rows: slice) -> Colour:
    """The median, which a strap or a rim of background does not move."""
    patch = cv2.resize(frame.crop(person.box), GRID, interpolation=cv2.INTER_AREA)
    lab = cv2.cvtColor(patch[rows] / np.float32(255), cv2.COLOR_RGB2Lab)
    pixels = lab[:, TRUNK_COLUMNS].reshape(-1, 3)
    if person.mask is not None:
        mask = cv2.resize(person.mask, GRID, interpolation=cv2.INTER_NEAREST_EXACT)[rows] > 0
        pixels = lab[mask] if mask.any() else pixels
    lightness, red, yellow = np.median(pixels, axis=0).tolist()
    return lightness, red, yellow


def _hides(other: Box, body: Box, rows: slice) -> bool:
    """Whether `other` covers the torso from in front, which is where the feet are lower."""
    top, bottom = (body.y1 + body.height * row / GRID[1] for row in (rows.start, rows.stop))
    torso = Box(body.x1, top, body.x2, bottom)
    return other.y2 > body.y2 and torso.covered_by(other) > HIDDEN_SHARE
