"""Where a person stands."""

import numpy as np

from coopd.api.camera import Camera
from coopd.api.geometry import Box, Point
from coopd.api.motion import cut_edges
from coopd.api.scene import Person

FEET_SHARE = 0.15
NEARER_BY = 0.1
"""Someone whose feet are lower by this share of a person's height stands in front of them."""
NEAR_BORDER = 0.15
"""A zone that comes within this share of the picture's lower border may go on beyond it."""
LEGS_SHOWN = 0.7
"""A box under this share of the standing height at its place may end at a counter or a desk."""


def ground_point(person: Person) -> Point | None:
    """Where the feet are, in pixels; `None` if they are out of view or behind someone."""
    box = person.box
    if cut_edges(box, person.frame.size)[3]:
        return None
    feet = Box(box.x1, box.y2 - FEET_SHARE * box.height, box.x2, box.y2)
    in_front = (other for other in person.others if other.y2 > box.y2 + NEARER_BY * box.height)
    return None if any(feet.covered_by(other) > 0.6 for other in in_front) else box.foot


def foot_region(person: Person, camera: Camera) -> Box:
    """Where in the picture the feet may be: a point if they are seen, and else a region.

    Feet below the picture count as being along its lower border.
    """
    box, height_px = person.box, person.frame.size[1]
    is_short = camera.learnt and box.height < LEGS_SHOWN * camera.at_row(box.y2)[0]
    if ground_point(person) and not is_short:
        return Box.around(box.foot, 0, 0)
    if cut_edges(box, person.frame.size)[3]:
        return Box(box.x1, (1 - NEAR_BORDER) * height_px, box.x2, height_px)
    margin_px = FEET_SHARE * box.height
    by_head_px = np.median(camera.feet_under(box.y1)) if camera.learnt else box.y1 + 2 * box.height
    lowest_px = min(max(float(by_head_px), box.y2) + margin_px, height_px)
    return Box(box.x1, box.y2 - margin_px, box.x2, lowest_px)
