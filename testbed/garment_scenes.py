"""Real people, with a drawn shirt that follows one wrist. There is no footage of the real thing."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from coopd.api import Analyzer, Frame, Image, Point, Scene, Settings
from coopd.api.readings import SKELETON, Joint
from coopd.cli.setup.models import ensure_models
from coopd.config.load import from_table
from coopd.engine.pipeline import Pipeline
from coopd.engine.plan import PlannedAnalyzer
from coopd.export.video import write_video
from coopd.sources.decode import read_frames
from testbed.data import VIDEO

AISLE = VIDEO / "retail/intel/store-aisle-detection.from-gif.mp4"
WORKER = VIDEO / "zone/intel/worker-zone-detection.from-gif.mp4"
ONE_BY_ONE = VIDEO / "zone/intel/one-by-one-person-detection.mp4"
SQUATS = VIDEO / "falls/gmdcsa24/s3_adl_07.mp4"
BEDROOM = VIDEO / "falls/gmdcsa24/s3_adl_19.mp4"
FPS = 10

CLOTH = {
    "red": (190, 30, 40),
    "green": (40, 150, 60),
    "blue": (30, 70, 190),
    "yellow": (225, 200, 40),
    "purple": (130, 50, 170),
}
SHIRT = np.array(
    [
        (-2, -1),
        (2, -1),
        (6, 2),
        (5, 4),
        (3.5, 3),
        (3.5, 10),
        (-3.5, 10),
        (-3.5, 3),
        (-5, 4),
        (-6, 2),
    ]
)
"""Its outline in tenths of a torso's length, from where it is held."""


def _footage(video: Path, start_s: float = 0, end_s: float = math.inf) -> list[Image]:
    pictures: list[Image] = []
    for frame in read_frames(video):
        if frame.time_s >= end_s:
            break
        if frame.time_s >= start_s + len(pictures) / FPS - 0.01:
            pictures.append(frame.rgb(frame.fit(768)))
    return pictures


def _there_and_back(pictures: list[Image]) -> list[Image]:
    return pictures + pictures[::-1]


def _side_by_side(left: list[Image], right: list[Image], columns: slice) -> list[Image]:
    """The same columns of two clips, the second mirrored, so that two people stand together."""
    pairs = zip(left, right, strict=False)
    return [np.hstack([a[:, columns], b[:, columns][:, ::-1]]) for a, b in pairs]


def _table() -> list[Image]:
    man, woman = _footage(ONE_BY_ONE, 22, 33), _footage(ONE_BY_ONE, 91, 102)
    return _side_by_side(man, woman, slice(200, 560))


def _squats() -> list[Image]:
    pictures = _there_and_back(_footage(SQUATS))
    return _side_by_side(pictures, pictures[10:] + pictures[:10], slice(150, 520))


@dataclass(frozen=True)
class Stage:
    """The leftmost person holds the shirt, in the hand that is to one side of the picture."""

    footage: Callable[[], list[Image]]
    hand: Callable[..., Point]
    """`min` for the left, `max` for the right."""
    start_s: float
    end_s: float
    colour: str


STAGES = {
    "aisle": Stage(lambda: _there_and_back(_footage(AISLE, 0, 3)), min, 1.0, 5.0, "red"),
    "table": Stage(_table, max, 4.0, 9.5, "green"),
    "squats": Stage(_squats, max, 1.0, 5.5, "yellow"),
    "worker": Stage(lambda: _there_and_back(_footage(WORKER)), max, 2.5, 7.0, "purple"),
    "bedroom": Stage(lambda: _footage(BEDROOM), max, 2.0, 5.8, "red"),
}


@dataclass(frozen=True)
class Rehearsal:
    """A stage's pictures, and rows of time, wrist x and y, and torso length for its holder."""

    stage: Stage
    pictures: list[Image]
    path: list[tuple[float, float, float, float]]

    def wrist(self, time_s: float) -> Point:
        times_s, xs, ys, _ = np.transpose(self.path)
        around_s = time_s + np.linspace(-0.15, 0.15, 5)  # Cloth does not share a model's jitter.
        x, y = (float(np.interp(around_s, times_s, values).mean()) for values in (xs, ys))
        return x, y

    def held(self, clip: Path, colour: str | None = None) -> Path:
        """The shirt follows the wrist from the stage's start to its end."""
        stage = self.stage
        return self._write(
            clip, colour, lambda t: self.wrist(t) if stage.start_s <= t <= stage.end_s else None
        )

    def lying(self, clip: Path, from_s: float) -> Path:
        """The shirt stays at one place on the wrist's path."""
        place = self.wrist((self.stage.start_s + self.stage.end_s) / 2)
        return self._write(clip, None, lambda time_s: place if time_s >= from_s else None)

    def _write(
        self, clip: Path, colour: str | None, place: Callable[[float], Point | None]
    ) -> Path:
        torso_px = float(np.median([row[3] for row in self.path]))
        cloth = CLOTH[colour or self.stage.colour]

        def pictures() -> Iterator[tuple[float, Image]]:
            for index, picture in enumerate(self.pictures):
                at = place(index / FPS)
                yield index / FPS, _with_shirt(picture, at, torso_px, cloth) if at else picture

        write_video(clip, pictures(), FPS)
        return clip


def garments_pipeline(tracker: str = "coopd") -> Pipeline:
    config = from_table({"plugins": {"enable": ["garments"]}, "tracking": {"tracker": tracker}})
    ensure_models(config)
    return Pipeline(config, only=["garments"], threads=1)


def rehearse(stage: Stage) -> Rehearsal:
    """Finds the wrist on the untouched footage."""
    rehearsal = Rehearsal(stage, stage.footage(), [])

    class Wrists(Analyzer[Settings]):
        name = "wrists"
        needs = (SKELETON,)

        def analyze(self, scene: Scene) -> None:
            person = min(scene.people, key=lambda each: each.box.centre, default=None)
            if person and (skeleton := person.get(SKELETON)):
                joints = skeleton.points
                x, y = stage.hand(joints[[Joint.LEFT_WRIST, Joint.RIGHT_WRIST]].tolist())
                torso_px = math.dist(joints[Joint.LEFT_SHOULDER], joints[Joint.LEFT_HIP])
                rehearsal.path.append((scene.frame.time_s, x, y, torso_px))

    frames = (Frame.of(rgb, index, index / FPS) for index, rgb in enumerate(rehearsal.pictures))
    list(garments_pipeline().run(frames, extra=[PlannedAnalyzer(Wrists, Settings())]))
    return rehearsal


def _with_shirt(picture: Image, at: Point, torso_px: float, cloth: tuple[int, int, int]) -> Image:
    outline = (SHIRT * torso_px / 10 + at).round().astype(np.int32)
    inside = cv2.fillPoly(np.zeros(picture.shape[:2], np.uint8), [outline], 1).astype(np.bool_)
    ys, xs = np.nonzero(inside)
    folds = 0.85 + 0.15 * np.sin((xs - at[0] + (ys - at[1]) / 4) * 20 / torso_px)
    drawn = picture.copy()
    drawn[inside] = folds[:, None] * cloth
    return drawn
