"""What tracking hands to the engine."""

from dataclasses import dataclass, field

from coopd.api import Box, Frame
from coopd.api.readings import Skeleton
from coopd.tracking.scorer import Descriptor


@dataclass(frozen=True)
class Sighting:
    """One tracked person in one frame."""

    passage: int
    """Counts from 1 within the stream, and is never reused."""
    person: int
    """Shared by the passages of someone who left and returned. It may change as evidence grows."""
    box: Box
    detected: bool = True
    scenery: bool = False
    skeleton: Skeleton | None = None
    """The detector's own, where it gives one."""
    face: Box | None = None
    """Set where the tracker followed the person by their face. It is nobody else's."""
    found_lying: bool = False
    descriptor: Descriptor | None = field(default=None, repr=False)
    """How they look, where the detector had a clear view of them."""


@dataclass(frozen=True)
class TrackedFrame:
    """A frame with its tracking results.

    Merges apply first, then sightings, then endings. The stream's end ends every passage.
    """

    frame: Frame
    sightings: tuple[Sighting, ...] = ()
    """Who is in view. A passage that is hidden for now is neither here nor in `ended`."""
    merged: tuple[tuple[int, int], ...] = ()
    """Pairs of open passages, absorbed then kept, that proved to be one."""
    ended: tuple[int, ...] = ()
