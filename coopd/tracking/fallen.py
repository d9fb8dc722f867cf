"""Finding someone on the floor, where detectors trained on upright people lose them."""

from dataclasses import replace

import numpy as np

from coopd.api import Box, Detection, Frame, Image, PeopleDetector, Search, Size, Skeleton
from coopd.tracking.track import Track, stature

SUNK_SHARE = 0.65
"""Under this share of their recent height, a person is no longer standing."""
BODY_LENGTH = (0.35, 2.2)
"""A lying body's length, as a share of its height: foreshortened, or nearer to the camera."""
SAME_PALETTE = 0.6
"""Lenient, since a floor is lit differently, but enough to tell a person from their chair."""


def landing(track: Track) -> Box:
    """Where the person would lie, had they fallen since their last detection."""
    last, reach = track.last.box, track.tallest_px
    return Box(last.x1 - 0.7 * reach, last.y1, last.x2 + 0.7 * reach, last.y2 + 0.7 * reach)


def has_sunk(track: Track, body: Box) -> bool:
    """Whether a box could be the track's person, lower down than they stood."""
    last, height = track.last.box, track.tallest_px
    return (
        BODY_LENGTH[0] < stature(body) / max(height, last.width) < BODY_LENGTH[1]
        and (body.height < SUNK_SHARE * height or body.width > body.height)
        and body.y2 > last.y2 - 0.25 * height
        and body.covered_by(landing(track)) > 0.5
    )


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
        if best:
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
