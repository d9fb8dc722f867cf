"""The picture of an alert: the person boxed, and the time burnt in."""

from collections.abc import Iterable
from datetime import datetime

import cv2
import numpy as np

from coopd.api import Box, Frame, Image
from coopd.export.drawing import GREY, RED, Canvas
from coopd.text import printable

STILL_SIDE_PX = 1280
MOSAIC_CELLS = 8
"""Across a person's shoulders, which leaves about three for the face."""
MOSAIC_MARGIN = 1.2


def stamped(
    frame: Frame, boxes: Iterable[Box], source: str, date: datetime, side_px: int | None = None
) -> Image:
    """The frame with boxes drawn, its source and its date, shrunk to a longest side if given."""
    canvas = Canvas(frame, side_px)
    for box in boxes:
        canvas.box(box, RED)
    when = date.isoformat(" ", "milliseconds")
    canvas.label([f"{when}  {printable(source)}"], (0, 0), GREY, size=1.4)
    return canvas.image


def pixelated(image: Image, people: Iterable[Box]) -> Image:
    """A copy with a mosaic over each head: the top of a tall box, or all of a wide one."""
    image = image.copy()
    for person in people:
        head = Box(person.x1, person.y1, person.x2, min(person.y1 + person.width, person.y2))
        shown = head.grown(MOSAIC_MARGIN).clipped((image.shape[1], image.shape[0]))
        x1, y1, x2, y2 = map(round, shown.xyxy)
        if (patch := image[y1:y2, x1:x2]).size:
            cell_px = max(min(head.width, head.height) / MOSAIC_CELLS, 2)
            cells = [max(round(side / cell_px), 1) for side in (x2 - x1, y2 - y1)]
            small = cv2.resize(patch, cells, interpolation=cv2.INTER_AREA)
            patch[:] = cv2.resize(small, (x2 - x1, y2 - y1), interpolation=cv2.INTER_NEAREST)
    return np.asarray(image)
