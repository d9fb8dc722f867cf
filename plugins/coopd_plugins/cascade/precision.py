"""Precision against recall, by the rules of PASCAL VOC, and its plot."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from coopd.api import Box, Image
from coopd.api.backends import Detection

PLOT_PX, MARGIN_PX = 500, 70
INK, GRID, LINE = (40, 40, 40), (225, 225, 225), (20, 90, 200)

Outcome = tuple[float, bool]
"""A detection's score, and whether it was a face."""


def judge(found: Sequence[Detection], faces: Sequence[Box], overlap: float) -> list[Outcome]:
    """Mark one picture's detections, given best first, as true or false. A repeat is false."""
    outcomes, taken = [], set()
    for detection in found:
        iou, nearest = max(
            ((detection.box.iou(face), index) for index, face in enumerate(faces)), default=(0, 0)
        )
        is_face = iou >= overlap and nearest not in taken
        if is_face:
            taken.add(nearest)
        outcomes.append((detection.score, is_face))
    return outcomes


@dataclass(frozen=True, eq=False)
class Curve:
    """A precision-recall curve, with a point for each detection from the best down."""

    recall: NDArray[np.float64]
    precision: NDArray[np.float64]

    @classmethod
    def of(cls, outcomes: Iterable[Outcome], faces: int) -> Self:
        """Build the curve from all outcomes and the number of labelled faces."""
        ranked = sorted(outcomes, key=lambda outcome: (-outcome[0], outcome[1]))
        found = np.cumsum([is_face for _, is_face in ranked], dtype=np.float64)
        return cls(found / faces, found / np.arange(1, len(found) + 1))

    @property
    def average_precision(self) -> float:
        """The area under the curve, each point raised to the best precision at or beyond it."""
        envelope = np.maximum.accumulate(self.precision[::-1])[::-1]
        return float(np.diff(self.recall, prepend=0) @ envelope)

    def plot(self) -> Image:
        """Draw the curve as an RGB picture."""
        side = PLOT_PX + 2 * MARGIN_PX
        picture = np.full((side, side, 3), 255, np.uint8)

        def at(recall: float, precision: float) -> tuple[int, int]:
            x, y = recall * PLOT_PX, (1 - precision) * PLOT_PX
            return MARGIN_PX + round(x), MARGIN_PX + round(y)

        def write(text: str, place: tuple[int, int]) -> None:
            cv2.putText(picture, text, place, cv2.FONT_HERSHEY_SIMPLEX, 0.5, INK, 1, cv2.LINE_AA)

        for tick in np.linspace(0, 1, 11):
            cv2.line(picture, at(tick, 0), at(tick, 1), GRID)
            cv2.line(picture, at(0, tick), at(1, tick), GRID)
            write(f"{tick:.1f}", at(tick - 0.02, -0.045))
            write(f"{tick:.1f}", at(-0.065, tick - 0.01))
        write("Recall", at(0.46, -0.1))
        write("Precision", at(-0.1, 1.04))
        write(f"Average precision {self.average_precision:.3f}", at(0.35, 1.07))
        points = np.array(
            list(map(at, self.recall, self.precision, strict=True)), np.int32
        ).reshape(-1, 2)
        cv2.polylines(picture, [points], False, LINE, 2, cv2.LINE_AA)
        return picture
