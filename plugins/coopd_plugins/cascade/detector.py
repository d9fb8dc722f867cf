"""A cascade of linear stages, and the faces that it finds in a picture."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from coopd.api import Box, Image
from coopd.api.backends import Detection
from coopd.api.toolkit import Floats
from coopd_plugins.cascade.features import DESCRIPTORS, WINDOW_PX, Features
from coopd_plugins.cascade.windows import Level, Windows, pyramid

DENSE_SHARE = 0.02
"""With more of a level's windows left than this, scoring all is quicker than copying them out."""
MAX_WINDOWS = 5000
"""Only a picture's best windows are sorted into faces. A face draws a few dozen."""
SAME_FACE = 0.4
"""Two windows show one face if they share this much of the smaller."""


@dataclass(frozen=True, eq=False)
class Stage:
    """One linear SVM, with its rejection threshold."""

    weights: Floats
    bias: float
    threshold: float
    """A window whose margin is lower goes no further."""


@dataclass(frozen=True)
class Cascade:
    """A trained model: its kind of features, and the stages that a window must pass in turn."""

    features: Features
    stages: tuple[Stage, ...] = ()

    def survivors(self, level: Level) -> Iterator[tuple[Windows, Floats]]:
        """The windows left after each stage, with their scores: the mean margin so far."""
        windows, total = np.arange(level.count), np.zeros(level.count, np.float32)
        for number, stage in enumerate(self.stages, start=1):
            if len(windows) > DENSE_SHARE * level.count:
                margins = level.correlate(stage.weights)[windows] + stage.bias
            else:
                margins = level.vectors(windows) @ stage.weights + stage.bias
            passed = margins >= stage.threshold
            windows, total = windows[passed], (total + margins)[passed]
            yield windows, total / np.float32(number)

    def detect_by_stage(self, rgb: Image, min_face_px: int = WINDOW_PX) -> list[list[Detection]]:
        """What the first stage alone would find, then the first two, and so on. Best first."""
        return [_distinct(hits) for hits in self._hits(rgb, min_face_px)]

    def detect(self, rgb: Image, min_face_px: int, min_score: float) -> list[Detection]:
        """The faces that pass every stage and reach `min_score`, best first."""
        faces = _distinct(self._hits(rgb, min_face_px)[-1])
        return [face for face in faces if face.score >= min_score]

    def _hits(self, rgb: Image, min_face_px: int) -> list[list[Floats]]:
        """For each stage and level, rows of x1, y1, x2, y2 and score."""
        hits: list[list[Floats]] = [[] for _ in self.stages]
        for level in pyramid(rgb, DESCRIPTORS[self.features], min_face_px):
            for rows, (windows, scores) in zip(hits, self.survivors(level), strict=True):
                rows.append(np.column_stack([level.boxes(windows), scores]))
        return hits


def _distinct(hits: Sequence[Floats]) -> list[Detection]:
    """Non-maximum suppression. Overlap over union would keep small windows inside a large face."""
    rows = np.vstack([np.empty((0, 5), np.float32), *hits])
    rows = rows[np.argsort(-rows[:, 4], kind="stable")[:MAX_WINDOWS]]
    faces = []
    while len(rows):
        best = rows[0]
        faces.append(Detection(Box(*best[:4].tolist()), float(best[4])))
        sides = rows[:, 2:4].clip(max=best[2:4]) - rows[:, :2].clip(min=best[:2])
        smaller = (rows[:, 2] - rows[:, 0]).clip(max=best[2] - best[0]) ** 2
        rows = rows[sides.clip(0).prod(axis=1) < SAME_FACE * smaller]
    return faces
