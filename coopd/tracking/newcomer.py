"""Track initialisation: traces a newcomer's template back through the frames that are held back.

That gives them a velocity at once, and boxes from before their first detection.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from coopd.api import Box, Frame
from coopd.tracking.geometry import stature
from coopd.tracking.kalman import Array, BoxFilter, Part
from coopd.tracking.parameters import Parameters
from coopd.tracking.picture import Picture
from coopd.tracking.template import Template


def traced_filter(
    template: Template,
    frame: Frame,
    held: Sequence[Picture],
    in_front: Sequence[Box],
    p: Parameters,
) -> BoxFilter:
    """A filter that has followed a template, taken in `frame`, from where it is first found."""
    path = _trace_back(template, frame, held, in_front, p)
    box_filter = BoxFilter(path[0][1], max(frame.size), p)
    box_filter.attach(Part.TEMPLATE, path[0][1])
    for (before, _, _), (after, box, variances) in itertools.pairwise(path):
        box_filter.hold(before.index)
        box_filter.predict(after.time_s - before.time_s)
        box_filter.update_centre(Part.TEMPLATE, box.centre, variances)
    return box_filter


def _trace_back(
    template: Template,
    frame: Frame,
    held: Sequence[Picture],
    in_front: Sequence[Box],
    p: Parameters,
) -> list[tuple[Frame, Box, Array]]:
    """The template's places, the earliest first, each with the variances of its centre."""
    box, velocity = template.box, np.zeros(2)
    path = [(frame, box, template.least_variances(box))]
    # At first they may be sprinting. After one match, their velocity is roughly known.
    doubt = 2 * p.walk_speed * stature(box) * np.array([1, p.vertical_share])
    for picture in reversed(held):
        later, place, _ = path[0]
        step_s = later.time_s - picture.frame.time_s
        x, y = (place.centre - velocity * step_s).tolist()
        expected = Box.around((x, y), box.width, box.height)
        match = template.find(picture, expected, (doubt * step_s / len(path)) ** 2, in_front)
        if match is None:
            break
        velocity = np.subtract(box.centre, match.box.centre) / (frame.time_s - picture.frame.time_s)
        path.insert(0, (picture.frame, match.box, match.variances))
    return path
