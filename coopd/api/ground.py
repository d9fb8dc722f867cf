"""Where a person stands."""

from coopd.api.geometry import Box, Point
from coopd.api.scene import Person

EDGE_MARGIN = 0.01
"""A box that ends within this share of the picture's lower edge is cut by it."""
FEET_SHARE = 0.15
NEARER_BY = 0.1
"""Someone whose feet are lower by this share of a person's height stands in front of them."""


def ground_point(person: Person) -> Point | None:
    """Where the feet touch the ground; unknown if they are out of view or behind someone."""
    box = person.box
    if box.y2 >= person.frame.size[1] * (1 - EDGE_MARGIN):
        return None
    feet = Box(box.x1, box.y2 - FEET_SHARE * box.height, box.x2, box.y2)
    in_front = (other for other in person.others if other.y2 > box.y2 + NEARER_BY * box.height)
    return None if any(feet.covered_by(other) > 0.6 for other in in_front) else box.foot
