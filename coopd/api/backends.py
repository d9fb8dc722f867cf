"""Detectors that a plugin can supply in place of coopd's own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from coopd.api.body import Skeleton
from coopd.api.frame import Frame, Image
from coopd.api.geometry import Box
from coopd.api.settings import Settings


@dataclass(frozen=True, eq=False)
class Detection:
    box: Box
    score: float
    skeleton: Skeleton | None = None
    mask: Image | None = None
    """Non-zero on the person. It spans the box, at any resolution."""


@dataclass(frozen=True)
class Search:
    """What the tracker expects, so that a detector can spend its pixels where they count."""

    side_px: int = 512
    """The longest side at which the whole picture shows its people large enough."""
    regions: Sequence[Box] = ()
    """Where people, or motion that nobody explains, are expected. Empty: look everywhere."""
    least_px: float = 0.0
    """The height in the frame of the shortest person expected; 0 if anyone may be there."""


class PeopleDetector(Protocol):
    confident_score: float
    """The score from which a detection may start a passage. Weaker ones only continue one."""
    passes_per_s: float
    """How often it is worth running while people move."""

    def detect(self, frame: Frame, search: Search) -> list[Detection]: ...


class FaceDetector(Protocol):
    def detect(self, image: Image) -> list[Detection]:
        """The faces in an RGB image, with boxes in that image's pixels."""


@dataclass(frozen=True)
class Backend:
    """A detector that `[models] people` or `[models] face_detector` can name."""

    name: str
    job: Literal["people", "face_detector"]
    create: Callable[[Any], PeopleDetector | FaceDetector]
    """Called once, with the settings from `[plugins.NAME]`."""
    settings_model: type[Settings] = Settings
