"""Finds someone who is already on the floor, in one picture, by test-time augmentation.

A detector trained on upright people is unsure of them, and as unsure of chairs and shadows. But
only a person is found again in a close-up that is turned each way.

The lower half of the picture is searched, turned all four ways, so someone small or further up is
missed.
"""

from collections.abc import Iterable, Iterator, Sequence

from coopd.api import Box, Frame
from coopd.api.backends import Detection, PeopleDetector, Search
from coopd.perception.turned import detect_turned

TURNS = 0, 1, -1, 2
"""Quarters. Someone with their head toward the camera stands upright in a half turn."""
SWEEP_PX, CLOSE_UP_PX = 448, 352
CLOSE_UP_WIDTHS = 2.2, 1.5
"""The close-up's width and height, in widths of the box."""
CLOSER = 0.75
"""The second close-up's size, against the first's."""
LEAST_WIDTH = 0.2
"""Of the picture's. At that size and under, furniture passes for a body too often."""
SHAPES = 1.1, 7.0
"""The range of a lying body's width over its height."""
SAME_IOU = 0.3
MAX_CANDIDATES = 3
VOTES, VOTES_OF_BOTH = 1.4, 1.6
"""The sum of scores that it takes, in one close-up or in two. One view cannot reach it."""


def find_lying(
    detector: PeopleDetector, frame: Frame, upright: Sequence[Box], expected: Sequence[Box]
) -> list[Box]:
    """The boxes of people lying on the near floor, away from the `upright`.

    In an `expected` box, a detection in any one view is enough.
    """
    found = [box for box in expected if votes(detector, frame, box)]
    width, height = frame.size
    floor = Box(0, height / 2, width, height)
    seen = [each for view in _views(detector, frame, floor, SWEEP_PX) for each in view]
    flat = [
        each.box
        for each in seen
        if SHAPES[0] < each.box.width / max(each.box.height, 1) < SHAPES[1]
        and each.box.width > LEAST_WIDTH * width
        and each.box.y1 > floor.y1 + 0.02 * height  # It does not go on above.
        and not _is_among(each.box, upright)
    ]
    tried: list[Box] = []
    for box in sorted(flat, key=lambda box: -sum(d.score * d.box.iou(box) for d in seen)):
        is_new = not _is_among(box, found) and all(box.iou(other) < 2 * SAME_IOU for other in tried)
        if is_new and len(tried) < MAX_CANDIDATES:
            tried.append(box)
            found += [box] if _is_borne_out(detector, frame, box) else []
    return found


def _is_borne_out(detector: PeopleDetector, frame: Frame, box: Box) -> bool:
    """The second close-up is taken only where the first leaves doubt."""
    first = votes(detector, frame, box)
    return first >= VOTES or first + votes(detector, frame, box, CLOSER) >= VOTES_OF_BOTH


def votes(detector: PeopleDetector, frame: Frame, box: Box, zoom: float = 1.0) -> float:
    """The sum, over the turns of a close-up, of the best score that a person gets in a box."""
    width, height = (share * box.width for share in CLOSE_UP_WIDTHS)
    region = Box.around(box.centre, width, max(height, CLOSE_UP_WIDTHS[0] * box.height))
    return sum(
        max((each.score for each in view if each.box.iou(box) > SAME_IOU), default=0)
        for view in _views(detector, frame, region.grown(zoom), CLOSE_UP_PX)
    )


def _views(
    detector: PeopleDetector, frame: Frame, region: Box, side_px: int
) -> Iterator[list[Detection]]:
    """What each turn of a region shows, in the frame's pixels."""
    region, pixels = region.clipped(frame.size), frame.crop(region)
    for turns in TURNS if pixels.size else ():
        found = detect_turned(
            detector, Frame.of(pixels, frame.index, frame.time_s), Search(side_px), turns
        )
        x, y = region.x1, region.y1
        boxes = ((each.box.xyxy, each.score) for each in found)
        yield [Detection(Box(a + x, b + y, c + x, d + y), score) for (a, b, c, d), score in boxes]


def _is_among(box: Box, others: Iterable[Box]) -> bool:
    return any(box.overlap(other) > SAME_IOU for other in others)
