"""For writing a detector of people or faces, to use in place of coopd's own."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import numpy as np

from coopd.api.body import Skeleton
from coopd.api.frame import Frame, Image
from coopd.api.geometry import Box, Size
from coopd.api.settings import Settings

__all__ = ["Backend", "Detection", "DetectorProfile", "FaceDetector", "PeopleDetector", "Search"]


@dataclass(frozen=True, eq=False)
class Detection:
    """A box, with a score from 0 to 1."""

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
    memory: dict[Any, Any] = field(default_factory=dict, compare=False, repr=False)
    """The detector's own, to keep work in from one pass over a stream to the next."""


@dataclass(frozen=True)
class DetectorProfile:
    """What the tracker should know of a people detector. The defaults were measured on DETR."""

    sides_px: tuple[int, ...] = (320, 416, 512, 640, 800, 1024)
    """The values of `Search.side_px` to choose from, rising."""
    person_px: float = 80
    """How tall the smallest person should be in the picture that it is given."""
    crowd_px: float = 185
    """That picture's side over the root of the number of people, lest neighbours run together."""
    least_px: float = 35
    """Anyone shorter in its largest picture is found too seldom to be followed."""
    edge_noise: tuple[float, float, float, float] = (0.045, 0.025, 0.045, 0.04)
    """The spread of a box's left, top, right and bottom edges, as shares of its longer side."""

    close_up_log_odds: float = 4.5
    """How much it underrates someone at arm's length."""
    close_up_areas: tuple[float, float] = (0.1, 0.3)
    """The shares of the picture at which a box starts to be such a close-up, and fully is one."""

    def close_up_bonus(self, box: Box, size: Size) -> float:
        """The log odds to add to a box's score for its size."""
        share = box.area / math.prod(size)
        return float(np.interp(share, self.close_up_areas, (0, self.close_up_log_odds)))

    def sides_up_to(self, max_side_px: int, size: Size) -> list[int]:
        """The last gives any shape of picture as many pixels as `max_side_px` gives 4:3."""
        aspect = min(max(size) / min(size), 2)
        largest_px = round(max_side_px * math.sqrt(aspect * 3 / 4))
        return [side for side in self.sides_px if side < 0.9 * largest_px] + [largest_px]

    def side_for(self, statures_px: Sequence[float], size: Size) -> float:
        """The least side that shows people of these sizes well."""
        for_smallest = self.person_px * max(size) / min(statures_px, default=math.inf)
        return max(for_smallest, self.crowd_px * math.sqrt(len(statures_px)))


class PeopleDetector(Protocol):
    """What a `people` backend makes. It may also have a `profile`: a `DetectorProfile`."""

    confident_score: float
    """The score from which a detection may start a passage. Weaker ones only continue one."""
    passes_per_s: float
    """How often it is worth running while people move."""

    def detect(self, frame: Frame, search: Search) -> list[Detection]:
        """A `Detection` for each person in a frame."""


def profile_of(detector: PeopleDetector) -> DetectorProfile:
    return getattr(detector, "profile", DetectorProfile())


class FaceDetector(Protocol):
    """What a `face_detector` backend makes."""

    def detect(self, image: Image) -> list[Detection]:
        """The faces in an RGB image, with boxes in that image's pixels."""


@dataclass(frozen=True)
class Backend:
    """A detector that `[models]` can name, for the `job` of `people` or `face_detector`."""

    name: str
    job: Literal["people", "face_detector"]
    create: Callable[[Any], PeopleDetector | FaceDetector]
    """Called once, with the settings from `[plugins.NAME]`."""
    settings_model: type[Settings] = Settings
