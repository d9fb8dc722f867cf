"""Passages composed from a portrait, and judged by coopd's own face plugins."""

from collections.abc import Iterator, Sequence

import numpy as np

from coopd.api import Box, Frame, Image, View
from coopd.api.readings import FACE
from coopd.config.load import from_table
from coopd.engine.analysis import Analysis
from coopd.engine.plan import Plan
from coopd.perception.face import FaceReader
from coopd.records import PassageRecord, Results
from coopd.tracking.results import Sighting, TrackedFrame

RATE_HZ = 8.0
SIDE_PX = 480


class Door:
    """Shows portraits in turn, as if the tracker had followed one person through them."""

    def __init__(self) -> None:
        config = from_table({})
        self._steps = Plan(config, ["cooperation", "best_shot"]).steps(None)
        self._steps = [step for step in self._steps if step.analyzer.name != "gait"]
        self._faces = FaceReader(config)

    def passage(self, portraits: Sequence[Image]) -> PassageRecord:
        analysis = Analysis(self._steps, {FACE: self._faces.read}, View())
        return Results.of(analysis.run(_frames(portraits))).passages[1]


def _frames(portraits: Sequence[Image]) -> Iterator[TrackedFrame]:
    for index, portrait in enumerate(portraits):
        picture = np.full((SIDE_PX, SIDE_PX, 3), portrait.mean(axis=(0, 1)), np.uint8)
        height, width = portrait.shape[:2]
        left, top = (SIDE_PX - width) // 2, (SIDE_PX - height) // 3
        picture[top : top + height, left : left + width] = portrait
        body = Box(left - width / 3, top, left + width * 4 / 3, SIDE_PX)
        yield TrackedFrame(Frame.of(picture, index, index / RATE_HZ), (Sighting(1, 1, body),))
