"""Skeletons from MediaPipe's BlazePose, which must be shown a person centred and head up.

It answers whatever it is shown, often with confidence. So several regions are tried, likeliest
first, and an answer counts only as far as it fills the person's box.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from coopd.api import Box, Frame, Person, Size
from coopd.api.body import MIN_CONFIDENCE
from coopd.api.odds import probability
from coopd.api.readings import Skeleton
from coopd.api.toolkit import Floats, LatestWins
from coopd.config.schema import Config
from coopd.models.catalogue import BLAZEPOSE
from coopd.models.folder import model_file
from coopd.models.lite_runtime import LiteModel
from coopd.perception.region import Region, direction_rad

OUTPUTS = "Identity", "Identity_1"
"""The points and their presence. The mask and heat maps would be nearly half of the work."""
BODY_POINTS = 33
COCO_POINTS = [0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28]
SHOULDERS = [11, 12]
HIPS, CROWN = 33, 34
"""Two further points, with which the network says where it would like its next region."""

MARGIN = 1.25
"""How much larger than the body the network's regions were in training."""
FLESH = 0.04
"""How far a body reaches past its landmarks, as a share of the region's side."""
BUST_WIDTH = 0.32
"""The width of shoulders and arms, as a share of stature."""
SLENDER_WIDTH = 0.45
"""A box this narrow for its height holds an upright person, and leaves little to search for."""
STRETCHED_WIDTH = 2.0
"""And one this wide is too wide for head and shoulders."""
MIN_SIDE_PX = 32

GOOD_FIT = 0.65
"""An answer that fills the box this well ends the search."""
MIN_FIT = 0.45
MEMORY_S = 0.5
"""How long the last region stays a good guess, and a failed search is not worth repeating."""


@dataclass(frozen=True, eq=False)
class _Answer:
    skeleton: Skeleton
    fit: float
    next_region: Region


@dataclass
class _LastLook(LatestWins):
    time_s: float = -math.inf
    region: Region | None = None
    """Relative to the box's centre; `None` if nothing was found."""


class SkeletonReader:
    """Runs BlazePose on a tracked person, trying the previous skeleton's ROI first."""

    def __init__(self, config: Config) -> None:
        self._model = LiteModel(model_file(config, BLAZEPOSE), only=OUTPUTS)

    def read(self, person: Person) -> Skeleton | None:
        """The person's skeleton, or `None` if the network finds none that fits their box."""
        frame, box = person.frame, person.box.clipped(person.frame.size)
        if max(box.width, box.height) < MIN_SIDE_PX or not box.area:
            return None
        regions = guess_regions(box, frame.size)
        last = person.passage.state(_LastLook)
        x, y = box.centre
        if frame.time_s - last.time_s < MEMORY_S:
            if last.region is None:
                return None
            regions.insert(0, _moved(last.region, x, y))
        answer = self._search(frame, box, regions)
        last.time_s = frame.time_s
        last.region = _moved(answer.next_region, -x, -y) if answer else None
        return answer.skeleton if answer else None

    def _search(self, frame: Frame, box: Box, regions: list[Region]) -> _Answer | None:
        answers = []
        enough = MIN_FIT if box.width < SLENDER_WIDTH * box.height else GOOD_FIT
        for region in regions:
            answers.append(self._look(frame, box, region))
            if answers[-1].fit >= enough:
                return answers[-1]
        best = max(answers, key=lambda answer: answer.fit)
        if not best.fit:
            return None
        # A true skeleton is found again in the ROI that it predicts. A false one drifts away.
        second = self._look(frame, box, best.next_region)
        return second if second.fit >= MIN_FIT else None

    def _look(self, frame: Frame, box: Box, region: Region) -> _Answer:
        size = self._model.input_shape[1]
        outputs = self._model.run(np.divide(region.cut(frame.rgb(), size), 255, dtype=np.float32))
        rows = outputs["Identity"].reshape(-1, 5)  # x, y, depth, visibility, presence
        points = region.to_picture(rows[:, :2], size)
        inside = ((points >= 0) & (points <= frame.size)).all(axis=1)
        confidence = probability(rows[:, 3:].min(axis=1)) * inside
        reach = float(np.linalg.norm(points[CROWN] - points[HIPS]))
        next_region = Region(
            (float(points[HIPS, 0]), float(points[HIPS, 1])),
            max(2 * reach * MARGIN, MIN_SIDE_PX),
            direction_rad(points[HIPS], points[CROWN]) + math.pi / 2,
        )
        fit = 0.0
        if outputs["Identity_1"].item() >= MIN_CONFIDENCE:
            shown = (confidence >= MIN_CONFIDENCE) | ~inside
            fit = _fit(points, shown, FLESH * next_region.side, box, frame.size)
        return _Answer(Skeleton(points[COCO_POINTS], confidence[COCO_POINTS]), fit, next_region)


def guess_regions(box: Box, size: Size) -> list[Region]:
    """Where the body in a box may be: whole and upright, cut off below, or lying either way."""
    whole = Region(box.centre, MARGIN * max(box.width, box.height))
    turned = [replace(whole, angle_rad=turn * math.pi / 2) for turn in (1, -1)]
    stature = max(box.width / BUST_WIDTH, box.height)
    bust = Region((box.centre[0], box.y1 + stature / 2), MARGIN * stature)
    width, is_cut = box.width / box.height, box.y2 > 0.98 * size[1]
    # Under a high camera, a body may lie from corner to corner of its box.
    corner_rad = math.atan2(box.width, box.height)
    turned += [replace(whole, angle_rad=turn * corner_rad) for turn in (1, -1)]
    if width > STRETCHED_WIDTH:
        return turned
    if width < (BUST_WIDTH if is_cut else SLENDER_WIDTH):
        return [whole]
    upright = [bust, whole] if is_cut else [whole, bust]
    return upright + turned if width > 1 else upright


def _fit(points: Floats, shown: NDArray[np.bool_], flesh_px: float, box: Box, size: Size) -> float:
    """How well the outline of the landmarks matches a box, from 0 to 1."""
    body = points[:BODY_POINTS][shown[:BODY_POINTS]]
    is_bust = points[CROWN, 1] < box.centre[1] and points[HIPS, 1] > box.y2
    if is_bust:  # Whatever cuts the person off cuts their outline off too.
        body = np.vstack([body, points[SHOULDERS]])
    if not len(body):
        return 0.0
    outline = Box(*(body.min(axis=0) - flesh_px).tolist(), *(body.max(axis=0) + flesh_px).tolist())
    return (replace(outline, y2=box.y2) if is_bust else outline).clipped(size).iou(box)


def _moved(region: Region, dx: float, dy: float) -> Region:
    return replace(region, centre=(region.centre[0] + dx, region.centre[1] + dy))
