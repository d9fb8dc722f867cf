"""Finds each passage's best usable face, and stores a reference to it.

The best shot is the usable moment of highest score: the learnt utility, or a hand-set mix. A
passage with no usable moment has none.
"""

import math
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from coopd.api import Analyzer, Passage, Person, Sampler, Scene, Settings, Shot, Summary, hookimpl
from coopd.api.readings import (
    FACE,
    FACE_QUALITY,
    HEAD_POSE,
    MOMENT,
    OCCLUSION,
    UTILITY,
    FaceQuality,
    HeadPose,
)

COOPD_API = 1

AMPLE_EYE_DISTANCE_PX = 60.0
WELL_LIT = 120.0
PROFILE_DEG = 60.0
CROP_MARGIN = 1.6
LINGERING_AFTER_S = 30.0
"""Someone who has stayed this long is looked at once a second."""


class BestShotSettings(Settings):
    method: Literal["utility", "mix"] = "utility"
    """By the learnt utility, or by a weighted mix of picture quality, frontality and clearness."""
    looks_per_s: float = Field(default=4.0, gt=0)
    quality_weight: float = Field(default=0.45, ge=0)
    frontality_weight: float = Field(default=0.35, ge=0)
    clearness_weight: float = Field(default=0.2, gt=0)

    @model_validator(mode="before")
    @classmethod
    def _a_weight_asks_for_the_mix(cls, table: Any) -> Any:
        weighted = isinstance(table, dict) and any(key.endswith("_weight") for key in table)
        return {"method": "mix", **table} if weighted else table


def picture_merit(quality: FaceQuality) -> float:
    """Size, sharpness and exposure, 0 to 1. Sharpness counts double, as nothing makes up for it."""
    size = min(1.0, math.sqrt(quality.eye_distance_px / AMPLE_EYE_DISTANCE_PX))
    light = min(1.0, (quality.brightness or 0) / WELL_LIT)
    return (size + 2 * (quality.sharpness or 0) + light) / 4


def frontality(pose: HeadPose) -> float:
    """How frontal a head is, 0 to 1. Roll costs little, since a recogniser undoes it."""
    off_deg = math.hypot(pose.yaw_deg, pose.pitch_deg or 0, (pose.roll_deg or 0) / 3)
    return max(0.0, 1 - off_deg / PROFILE_DEG)


def mix(person: Person, weights: BestShotSettings) -> float:
    """The hand-set score, 0 to 100."""
    quality, pose, occlusion = (
        person.get(FACE_QUALITY),
        person.get(HEAD_POSE),
        person.get(OCCLUSION),
    )
    weighted = [
        (weights.quality_weight, picture_merit(quality) if quality else 0),
        (weights.frontality_weight, frontality(pose) if pose else 0),
        (weights.clearness_weight, 1 - occlusion.score / 100 if occlusion else 1),
    ]
    return 100 * sum(w * merit for w, merit in weighted) / sum(w for w, _ in weighted)


@dataclass
class Best:
    """A passage's best shot so far."""

    shot: Shot | None = None
    shows_face: bool = False
    """Whether the last sample had a face. Following one is cheap, and searching is not."""
    clock: Sampler = field(default_factory=Sampler)

    def absorb(self, later: Self) -> None:
        self.shot = max(filter(None, [self.shot, later.shot]), key=lambda s: s.score, default=None)


class BestShot(Analyzer[BestShotSettings]):
    """Samples each person's face, and keeps the usable one that scores highest."""

    name = "best_shot"
    settings_model = BestShotSettings
    needs = FACE, FACE_QUALITY, HEAD_POSE, MOMENT
    uses = OCCLUSION, UTILITY

    def analyze(self, scene: Scene) -> None:
        time_s = scene.frame.time_s
        for person in scene.people:
            best = person.passage.state(Best)
            every_s = (1 if best.shows_face else 2) / self.settings.looks_per_s
            if best.shot and time_s - person.passage.start_s > LINGERING_AFTER_S:
                every_s = max(every_s, 1.0)
            if best.clock.take(time_s, every_s):
                self._consider(person, best)

    def summarize(self, passage: Passage) -> Summary:
        return Summary(best_shot=passage.state(Best).shot)

    def _consider(self, person: Person, best: Best) -> None:
        quality = person.get(FACE_QUALITY)
        best.shows_face = bool(
            quality and quality.sharpness is not None and "face_too_small" not in quality.faults
        )
        face = person.get(FACE) if quality and not quality.faults else None
        if face is None:
            return
        utility = person.get(UTILITY)
        by_utility = self.settings.method == "utility"
        score = utility.score if utility and by_utility else mix(person, self.settings)
        if best.shot and score <= best.shot.score:
            return  # It would lose anyway, so its eyes and covers need not be read.
        moment = person.get(MOMENT)
        if moment and moment.verdict == "cooperative":
            frame, box = person.frame, face.box.clipped(person.frame.size)
            best.shot = Shot(frame.time_s, box, score, utility.score if utility else None)
            person.passage.offer(best.shot, frame.crop(face.box.grown(CROP_MARGIN)))


@hookimpl
def coopd_analyzers() -> list[type[BestShot]]:
    return [BestShot]
