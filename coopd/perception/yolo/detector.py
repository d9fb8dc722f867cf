"""Finds people with YOLO, which misses small ones unless they are cut out and enlarged."""

import math
from pathlib import Path

from coopd.api import Box, Frame, Size
from coopd.api.backends import Detection, DetectorProfile, Search
from coopd.perception.yolo.mosaic import Window, arrange, draw, merged
from coopd.perception.yolo.network import YoloNetwork

MIN_SCORE = 0.15
PERSON_PX = 96
"""How tall each expected person is shown."""
MARGIN = 0.35
"""Around an expected person, in their heights: room to have moved, and context."""
OVERVIEW_PX = 256
"""Every mosaic also holds the whole picture at this side, for anyone near the camera."""
SWEEP_FACTOR = 2
"""With no regions, the whole picture is shown at this multiple of `Search.side_px`."""
MAX_SWEEP_PX = 1920
"""Bounds the memory of a pass."""
STRIDE_PX = 32
MAX_ENLARGEMENT = 3.0
SAME_PERSON_IOU = 0.5
"""Between boxes from tiles at different scales."""


class YoloDetector:
    """A `PeopleDetector` that runs YOLO on a mosaic of enlarged ROIs."""

    confident_score = 0.5
    passes_per_s = 3.0
    profile = DetectorProfile(close_up_log_odds=0)

    def __init__(self, file: Path, threads: int | None) -> None:
        self._network = YoloNetwork(file, threads)

    def detect(self, frame: Frame, search: Search) -> list[Detection]:
        """The people in a frame, best first."""
        tiles, size = arrange(windows(search, frame.size), self._network.stride)
        kept: list[tuple[Box, Detection]] = []
        for found in self._network.find(draw(frame.rgb(), tiles, size), MIN_SCORE):
            tile = next((each for each in tiles if each.place.contains(found.box.centre)), None)
            if tile is None or tile.cuts(found.box, frame.size):
                continue
            person = _clipped(tile.to_picture(found), frame.size)
            elsewhere = (other.box for place, other in kept if place != tile.place)
            if all(person.box.iou(box) < SAME_PERSON_IOU for box in elsewhere):
                kept.append((tile.place, person))
        return [person for _, person in kept]


def windows(search: Search, size: Size) -> list[Window]:
    """The cheapest way to show everyone expected large enough: whole, in windows, or a sweep."""
    whole = Box(0, 0, *size)
    sweep_px = min(SWEEP_FACTOR * search.side_px, MAX_SWEEP_PX)
    overview = Window(whole, OVERVIEW_PX / max(size))
    sweep = [overview, Window(whole, min(sweep_px / max(size), MAX_ENLARGEMENT))]
    if not search.regions:
        return sweep
    wanted = (_window_around(region, size) for region in search.regions)
    parts = merged([part for part in wanted if part.box.area and part.scale > overview.scale])
    mosaic = [overview, *parts]
    single = Window(whole, max(each.scale for each in mosaic))
    return min([single], mosaic, sweep, key=lambda each: math.prod(arrange(each, STRIDE_PX)[1]))


def _window_around(region: Box, size: Size) -> Window:
    stature = max(region.width, region.height, PERSON_PX / MAX_ENLARGEMENT)
    margin = 2 * MARGIN * stature
    box = Box.around(region.centre, region.width + margin, region.height + margin).clipped(size)
    return Window(Box(*map(round, box.xyxy)), PERSON_PX / stature)


def _clipped(found: Detection, size: Size) -> Detection:
    whole, box, mask = found.box, found.box.clipped(size), found.mask
    if mask is not None and box.area:
        across, down = mask.shape[1] / whole.width, mask.shape[0] / whole.height
        rows = slice(int((box.y1 - whole.y1) * down), math.ceil((box.y2 - whole.y1) * down))
        columns = slice(int((box.x1 - whole.x1) * across), math.ceil((box.x2 - whole.x1) * across))
        mask = mask[rows, columns]
    return Detection(box, found.score, found.skeleton, mask)
