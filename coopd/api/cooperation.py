"""Readings of whether a face is of use to a recogniser."""

from dataclasses import dataclass
from typing import Literal

from coopd.api.keys import Key

Verdict = Literal["cooperative", "non_cooperative", "not_assessable"]


@dataclass(frozen=True)
class FaceQuality:
    """Size, light and sharpness of the face or, where none is found, of where it should be."""

    eye_distance_px: float
    faults: tuple[str, ...]
    """Any of `face_too_small`, `too_dark`, `backlit`, `blurred`."""
    brightness: float | None = None
    """The face's highlights, 0 to 255."""
    backlight: float | None = None
    """How many times brighter than the face its surroundings are."""
    sharpness: float | None = None
    """0 for a smear, 1 for all the detail that a recogniser can use."""

    @property
    def examined(self) -> bool:
        """Otherwise the body showed that the face is too small, and no time was spent on it."""
        return self.brightness is not None


@dataclass(frozen=True)
class Utility:
    """How likely a recogniser is to match the face, 0 to 100. No embedding is computed."""

    score: float
    """0 to 100: how likely it is to be matched."""
    clarity: float = 100.0
    """0 to 100: the same, were the face bare and frontal. It judges the picture, not the person."""


@dataclass(frozen=True)
class Moment:
    """One frame's verdict: `cooperative`, `non_cooperative` or `not_assessable`."""

    verdict: Verdict
    reasons: tuple[str, ...] = ()


FACE_QUALITY = Key[FaceQuality]("face_quality")
"""Their `FaceQuality`."""
UTILITY = Key[Utility]("utility")
"""Their face's `Utility`."""
MOMENT = Key[Moment]("moment")
"""This frame's `Moment`."""
