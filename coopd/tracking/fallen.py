"""Finding someone on the floor, where detectors trained on upright people lose them."""

from dataclasses import replace

import numpy as np

from coopd.api import Box, Detection, Frame, Image, PeopleDetector, Search, Size, Skeleton
from coopd.tracking.track import Track, stature

SUNK_SHARE = 0.65
"""Under this share of their recent height, a person is no longer standing."""
BODY_AREA = (0.25, 2.5)
"""The area of a lying body's box, as a share of the box in which it was last detected."""


def has_sunk(track: Track, body: Box) -> bool:
    """Whether foreground where a track was lost is that person, lower down than they were."""
    last = track.last.box
    sized = BODY_AREA[0] < body.area / last.area < BODY_AREA[1]
    low = body.height < SUNK_SHARE * track.tallest_px or body.width > body.height
    return sized and low and body.y2 > last.y2 - 0.25 * track.tallest_px


def look_turned(
    detector: PeopleDetector, frame: Frame, near: Box, side_px: int
) -> Detection | None:
    """The person at a place, sought with the picture turned a quarter each way."""
    for turns in (1, -1):
        search = Search(side_px, [turn_box(near, frame.size, turns)])
        turned = _turn_frame(frame, turns)
        found = [_turn_back(each, turned.size, turns) for each in detector.detect(turned, search)]
        fitting = [each for each in found if each.box.iou(near) > 0.3]
        best = max(fitting, key=lambda each: each.score * each.box.iou(near), default=None)
        if best and stature(best.box) > 0:
            return best
    return None


def turn_box(box: Box, size: Size, turns: int) -> Box:
    """Where a box lands when its picture turns a quarter: anticlockwise for 1, clockwise for -1."""
    if turns == 1:
        return Box(box.y1, size[0] - box.x2, box.y2, size[0] - box.x1)
    return Box(size[1] - box.y2, box.x1, size[1] - box.y1, box.x2)


def _turn_frame(frame: Frame, turns: int) -> Frame:
    def render(size: Size, grey: bool) -> Image:
        image = (frame.grey if grey else frame.rgb)(size[::-1])
        return np.ascontiguousarray(np.rot90(image, turns))

    return Frame(frame.index, frame.time_s, frame.size[::-1], render)


def _turn_back(detection: Detection, size: Size, turns: int) -> Detection:
    skeleton, mask = detection.skeleton, detection.mask
    if skeleton:
        points = [turn_box(Box(x, y, x, y), size, -turns).centre for x, y in skeleton.points]
        skeleton = Skeleton(np.array(points, np.float32), skeleton.confidence)
    mask = None if mask is None else np.ascontiguousarray(np.rot90(mask, -turns))
    box = turn_box(detection.box, size, -turns)
    return replace(detection, box=box, skeleton=skeleton, mask=mask)
