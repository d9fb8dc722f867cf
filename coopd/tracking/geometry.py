"""Occlusion geometry: which edges of a box are hidden, and how much of it shows."""

from collections.abc import Iterable, Sequence

import numpy as np

from coopd.api import Box, Size
from coopd.api.toolkit import Floats


def stature(box: Box) -> float:
    """A box's longer side, the tracker's unit of length: about a body's, standing or lying."""
    return max(box.width, box.height)


def occluders(box: Box, others: Iterable[Box], floor_px: float = np.inf) -> list[Box]:
    """Those of the others who stand in front of a box: their feet are lower in the picture."""
    own = min(box.y2, floor_px), box.width
    return [o for o in others if (min(o.y2, floor_px), o.width) > own and o.shared_area(box)]


def hidden_edges(box: Box, size: Size, in_front: Sequence[Box], margin: float) -> list[bool]:
    """For left, top, right and bottom: whether the person may go on past that edge of the box.

    They may where the edge is at the picture's border, or its middle is behind someone. `margin`
    is how near counts, as a share of the picture's longer side.
    """
    margin_px, (x, y) = margin * max(size), box.centre
    beyond = [
        (box.x1 - margin_px, y),
        (x, box.y1 - margin_px),
        (box.x2 + margin_px, y),
        (x, box.y2 + margin_px),
    ]
    picture = Box(0, 0, *size)
    return [not picture.contains(p) or any(o.contains(p) for o in in_front) for p in beyond]


def visible_share(box: Box, size: Size, in_front: Iterable[Box]) -> float:
    """How much of the part of a box that is in the picture is not behind someone."""
    inside, share = box.clipped(size), 1.0
    for other in in_front:
        share *= 1 - inside.covered_by(other)
    return share


def cells(box: Box, span: Box, size: Size) -> tuple[slice, slice]:
    """The rows and columns that a box covers in an array of `size` laid over `span`."""
    across, down = size[0] / span.width, size[1] / span.height
    return (
        slice(max(0, round((box.y1 - span.y1) * down)), max(0, round((box.y2 - span.y1) * down))),
        slice(
            max(0, round((box.x1 - span.x1) * across)), max(0, round((box.x2 - span.x1) * across))
        ),
    )


def visible_mask(box: Box, size: Size, frame_size: Size, in_front: Iterable[Box]) -> Floats:
    """A mask of `size` over a box: 0 outside the picture and behind someone, else 1."""
    mask = np.zeros(size[::-1], np.float32)
    mask[cells(Box(0, 0, *frame_size), box, size)] = 1
    for other in in_front:
        for part in _head_and_trunk(other):
            mask[cells(part, box, size)] = 0
    return mask


def _head_and_trunk(body: Box) -> tuple[Box, Box]:
    """Someone behind shows over a person's shoulders, though that is inside their box."""
    shoulders = min(body.width, body.height / 2) / 2
    head = Box.around(body.centre, body.width / 2, body.height)
    return head, Box(body.x1, body.y1 + shoulders, body.x2, body.y2)
