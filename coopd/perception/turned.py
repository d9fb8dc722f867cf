"""Running a detector on the picture turned by quarters, where someone lying stands upright."""

from dataclasses import replace

import numpy as np

from coopd.api import Box, Frame, Image, Size
from coopd.api.backends import Detection, PeopleDetector, Search
from coopd.api.readings import Skeleton


def detect_turned(
    detector: PeopleDetector, frame: Frame, search: Search, turns: int
) -> list[Detection]:
    """Detect in the picture turned by quarters. The search and results are in upright pixels."""
    turned = _turn_frame(frame, turns)
    regions = [turn_box(region, frame.size, turns) for region in search.regions]
    found = detector.detect(turned, replace(search, regions=regions))
    return [_turn_back(each, turned.size, turns) for each in found]


def turn_box(box: Box, size: Size, turns: int) -> Box:
    """Where a box lands when its picture turns anticlockwise by so many quarters."""
    for _ in range(turns % 4):
        box, size = Box(box.y1, size[0] - box.x2, box.y2, size[0] - box.x1), size[::-1]
    return box


def _turn_frame(frame: Frame, turns: int) -> Frame:
    def turned(size: Size) -> Size:
        return size[::-1] if turns % 2 else size

    def render(size: Size, grey: bool) -> Image:
        image = (frame.grey if grey else frame.rgb)(turned(size))
        return np.ascontiguousarray(np.rot90(image, turns))

    return Frame(frame.index, frame.time_s, turned(frame.size), render)


def _turn_back(detection: Detection, size: Size, turns: int) -> Detection:
    skeleton, mask = detection.skeleton, detection.mask
    if skeleton:
        points = [turn_box(Box(x, y, x, y), size, -turns).centre for x, y in skeleton.points]
        skeleton = Skeleton(np.array(points, np.float32), skeleton.confidence)
    mask = None if mask is None else np.ascontiguousarray(np.rot90(mask, -turns))
    box = turn_box(detection.box, size, -turns)
    return replace(detection, box=box, skeleton=skeleton, mask=mask)
