"""Readings of whether a face is of use to a recogniser."""

from dataclasses import dataclass
from typing import Literal

from coopd.api.keys import Key

Verdict = Literal["cooperative", "non_cooperative", "not_assessable"]


@dataclass(frozen=True)
class FaceQuality:
    """Of the face or, where none is found, of the place where the head should be."""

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
    """What a face is worth to a recogniser, as learnt from one. No embedding is computed."""

    score: float
    """0 to 100: how likely it is to be matched."""
    clarity: float = 100.0
    """0 to 100: the same, were the face bare and frontal. It judges the picture, not the person."""


@dataclass(frozen=True)
class Moment:
    """The judgement of one person in one frame."""

    verdict: Verdict
    reasons: tuple[str, ...] = ()


FACE_QUALITY = Key[FaceQuality]("face_quality")
UTILITY = Key[Utility]("utility")
MOMENT = Key[Moment]("moment")
