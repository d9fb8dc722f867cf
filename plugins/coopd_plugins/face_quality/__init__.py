"""Measures a face's size, light and sharpness, and what it is worth to a recogniser.

Light is judged by highlights, which a well-lit face has whatever its skin tone. Where no face is
found, the head's place and size are estimated from the body.
"""

from dataclasses import dataclass, field

import cv2
import numpy as np
from pydantic import Field

from coopd.api import (
    Analyzer,
    Box,
    Frame,
    Passage,
    Person,
    Sampler,
    Scene,
    Settings,
    Summary,
    hookimpl,
    provides,
)
from coopd.api.readings import FACE, FACE_QUALITY, UTILITY, FaceQuality, Utility
from coopd.api.toolkit import Floats, LatestWins
from coopd_plugins.face_quality import utility

COOPD_API = 1

EYES_PER_HEIGHT = 0.036
"""63 mm between the eyes of someone 1.75 m tall."""
EYES_PER_WIDTH = 0.1
"""The same, against shoulders and arms: the measure when the picture cuts off the legs."""
FACE_PER_EYES = 2.3
HOPELESS_SHARE = 0.4
"""A head that seems under this share of the size needed is not worth a look for its face."""
SMALL_SHARE = 0.8
"""Under this share, one look a second is enough to correct what the body suggests."""
VERY_SMALL_SHARE = 0.6
"""And under this, one in two seconds."""
SLENDER, MOST_EYES_PER_WIDTH = 1.8, 0.18
"""A box this tall for its width shows shoulders, and not even a child's eyes span more of them."""
GLARE = 225
PATCH_PX = 48
"""Faces are compared at this size, about 20 px between the eyes."""
SMEARED, CRISP = 0.2, 0.6
"""The share of a face's gradients that a further blur removes, at either end of the scale."""


class QualitySettings(Settings):
    min_eye_distance_px: float = Field(default=16.0, gt=0)
    min_brightness: float = Field(default=40.0, ge=0, le=255)
    """Of the face's highlights, which a well-lit face has whatever its skin tone."""
    max_backlight: float = Field(default=2.5, gt=1)
    """It counts only against a dim face, so dark skin before a white wall is not backlight."""
    min_sharpness: float = Field(default=0.3, ge=0, le=1)


def guess_eye_distance(box: Box, frame: Frame) -> float:
    """Estimate the pixels between the eyes from the body's box alone."""
    by_height = box.height * EYES_PER_HEIGHT
    legs_cut_off = box.y2 > 0.97 * frame.size[1]
    by_width = min(box.width, box.height) * EYES_PER_WIDTH
    return max(by_height, by_width) if legs_cut_off else by_height


def sharpness(face: Floats) -> float:
    """A no-reference sharpness, 0 to 1, by blurring again.

    Blurring a sharp picture changes it, and a blurred one hardly. The worse axis counts.
    """
    shares = []
    for axis, kernel in enumerate([(1, 7), (7, 1)]):
        before = np.abs(np.diff(face, axis=axis))
        after = np.abs(np.diff(cv2.blur(face, kernel), axis=axis))
        shares.append(np.maximum(before - after, 0).sum() / (before.sum() + 1e-6))
    return float(np.clip((min(shares) - SMEARED) / (CRISP - SMEARED), 0, 1))


def grey_patch(frame: Frame, box: Box) -> Floats | None:
    """A box's pixels in grey, resized to `PATCH_PX`; `None` if it is outside the picture."""
    pixels = frame.crop(box)
    if pixels.size == 0:
        return None
    method = cv2.INTER_AREA if len(pixels) > PATCH_PX else cv2.INTER_CUBIC
    small = cv2.resize(pixels, (PATCH_PX, PATCH_PX), interpolation=method)
    return cv2.cvtColor(small, cv2.COLOR_RGB2GRAY).astype(np.float32)


@dataclass
class HeadScale(LatestWins):
    """A passage's correction to the face size that its body suggests."""

    factor: float = 1.0
    """How much larger the face last proved than the body suggested: a child's, or a sitter's."""
    clock: Sampler = field(default_factory=Sampler)


@dataclass
class Largest(LatestWins):
    """The quality of a passage's largest face so far."""

    quality: FaceQuality | None = None
    clock: Sampler = field(default_factory=Sampler)


class Quality(Analyzer[QualitySettings]):
    """Provides the face quality and utility readings."""

    name = "face_quality"
    settings_model = QualitySettings
    needs = (FACE,)

    @provides(FACE_QUALITY)
    def measure(self, person: Person) -> FaceQuality | None:
        """The face's size, light, sharpness and faults; `None` if the head is out of view."""
        frame = person.frame
        head_scale, guess_px = (
            person.passage.state(HeadScale),
            guess_eye_distance(person.box, frame),
        )
        eyes_px = guess_px * head_scale.factor
        if not (self.view.still or self._is_worth_a_look(person, head_scale, guess_px)):
            return FaceQuality(eyes_px, ("face_too_small",))
        if face := person.get(FACE):
            box, eyes_px = face.box, face.eye_distance_px
            head_scale.factor = eyes_px / max(guess_px, 1.0)
        elif person.box.y1 > 0.01 * frame.size[1]:
            eyes_px = min(eyes_px, guess_px)
            side = FACE_PER_EYES * eyes_px
            box = Box.around((person.box.centre[0], person.box.y1 + 0.9 * side), side, side)
        else:
            return None  # The head may be above the picture.
        return self._examine(frame, box, eyes_px, is_face=face is not None)

    @provides(UTILITY)
    def estimate(self, person: Person) -> Utility | None:
        """The face's utility to a recogniser, if a face was examined."""
        quality = person.get(FACE_QUALITY)
        face = person.get(FACE) if quality and quality.examined else None
        return utility.estimate(person.frame, face, face.detail) if face and face.detail else None

    def _is_worth_a_look(self, person: Person, head_scale: HeadScale, guess_px: float) -> bool:
        box, needed_px = person.box, self.settings.min_eye_distance_px
        share = guess_px * head_scale.factor / needed_px
        if share >= SMALL_SHARE:
            return True
        narrow = box.height > SLENDER * box.width and box.width * MOST_EYES_PER_WIDTH < needed_px
        if narrow or max(share, guess_px / needed_px) < HOPELESS_SHARE:
            return False
        return head_scale.clock.take(person.frame.time_s, 1.0 if share > VERY_SMALL_SHARE else 2.0)

    def _examine(self, frame: Frame, box: Box, eyes_px: float, is_face: bool) -> FaceQuality | None:
        limits = self.settings
        inner, wide = grey_patch(frame, box.grown(0.8)), grey_patch(frame, box.grown(3))
        if inner is None or wide is None:
            return None
        brightness, around = float(np.percentile(inner, 95)), float(np.percentile(wide, 75))
        backlight = around / max(brightness, 1.0)
        detail = sharpness(inner) if is_face else None
        too_small = eyes_px < limits.min_eye_distance_px
        backlit = backlight > limits.max_backlight and brightness < 2 * limits.min_brightness
        dark = brightness < limits.min_brightness and not backlit
        # Hair or a hood is dark in any light, so without a face the surroundings must agree.
        faults = {
            "face_too_small": too_small,
            "too_dark": dark and (is_face or around < limits.min_brightness),
            "backlit": backlit and (is_face or around > GLARE),
            "blurred": detail is not None and detail < limits.min_sharpness and not too_small,
        }
        found = tuple(fault for fault, holds in faults.items() if holds)
        return FaceQuality(eyes_px, found, brightness, backlight, detail)

    def analyze(self, scene: Scene) -> None:
        for person in scene.people:
            largest = person.passage.state(Largest)
            if largest.clock.take(scene.frame.time_s, every_s=1.0):
                seen = filter(None, [largest.quality, person.get(FACE_QUALITY)])
                largest.quality = max(seen, key=_merit, default=None)

    def summarize(self, passage: Passage) -> Summary:
        quality = passage.state(Largest).quality
        if quality is None:
            return Summary()
        values = {
            "eye_distance_px": quality.eye_distance_px,
            "brightness": quality.brightness,
            "backlight": quality.backlight,
            "sharpness": quality.sharpness,
        }
        return Summary(readings={k: round(v, 1) for k, v in values.items() if v is not None})


def _merit(quality: FaceQuality) -> tuple[bool, float]:
    """A face that was found comes before a guess."""
    return quality.sharpness is not None, quality.eye_distance_px


@hookimpl
def coopd_analyzers() -> list[type[Quality]]:
    return [Quality]
