"""A track and its identity: where one person is, and who."""

import math
from dataclasses import dataclass, field
from enum import Enum, auto

from coopd.api import Box
from coopd.api.readings import Skeleton
from coopd.tracking.kalman import BoxFilter, Part
from coopd.tracking.scenery import Figure
from coopd.tracking.scorer import Descriptor
from coopd.tracking.template import Template


class State(Enum):
    """A track's stage in its lifecycle."""

    TENTATIVE = auto()
    """Not yet sure to be anyone, and not reported."""
    STATIC = auto()
    """Looks like a person, but has shown no life of its own: a poster, or a reflection."""
    CONFIRMED = auto()
    LOST = auto()
    """Hidden or missed. It coasts on its last velocity, and is not reported."""
    OUTSIDE = auto()
    """Has left the picture. Only re-identification can bring it back."""


@dataclass(frozen=True)
class Observation:
    """How a person was seen in one frame. The box comes later, from the smoother."""

    detected: bool = False
    skeleton: Skeleton | None = None
    face: Box | None = None
    descriptor: Descriptor | None = None


@dataclass(eq=False)
class Identity:
    """Who a track is. `Identities` writes it, and may find that it belongs on another track."""

    id: int
    first_box: Box
    first_s: float
    entered: bool
    """The first box was cut by a side of the picture."""
    descriptors: list[Descriptor]
    pending: list[Descriptor] = field(default_factory=list)
    """Descriptors taken since a crossing, and so perhaps of the other person."""
    crossed: set[int] = field(default_factory=set)
    """The ids of the others in that crossing."""
    usual: Descriptor | None = None
    usual_views: int = 0
    """The mean of the views that are too old for `descriptors`, and their number."""
    near_s: dict[int, float] = field(default_factory=dict)
    """By id, when they were last near enough to each of the others to have changed places."""
    seen_with: set[int] = field(default_factory=set)
    """The ids of those who were detected at the same time, and so are other people."""
    passage: int | None = None
    person: int | None = None

    @property
    def views(self) -> list[Descriptor]:
        return self.descriptors + self.pending


@dataclass(eq=False)
class Track:
    """One person's position, template and lifecycle state. Only `SparseTracker` writes it."""

    identity: Identity
    filter: BoxFilter
    template: Template
    figure: Figure | None
    """Its first appearance, kept until it proves to be alive."""
    score: float
    """The log odds that someone is where the filter says."""
    state: State = State.TENTATIVE
    anchored: bool = False
    """A static figure that has held still. It keeps its place until it shows life."""
    faintness: float = 0.0
    """The log odds that it is a reflection."""
    remains: bool = False
    """The detector has lost the person, but something lies on the floor where they were."""
    found_lying: bool = False
    """They were on the floor from the first, where the background model can tell nothing."""
    standing_px: float = 0.0
    """Their height when they were last on their feet."""
    history: dict[int, Observation] = field(default_factory=dict)
    """By frame index, for the frames that are still held back."""

    detected_s: float = -math.inf
    face_s: float = -math.inf
    seen_s: float = -math.inf
    """When the person was last detected, last found by their face, and last found in any way."""
    changed_s: float = -math.inf
    """When they last looked any different from their template."""
    turned_s: float = -math.inf
    """When they were last sought in a turned picture."""

    @property
    def box(self) -> Box:
        return self.filter.box()

    @property
    def face(self) -> Box:
        return self.filter.box(Part.FACE)

    @property
    def detected_box(self) -> Box:
        """The latest detection."""
        return self.template.box

    @property
    def in_view(self) -> bool:
        return self.state not in (State.LOST, State.OUTSIDE)

    @property
    def motionless(self) -> bool:
        """Whether the person is in view, with pixels that have not changed from their template."""
        return self.in_view and self.changed_s < self.seen_s
