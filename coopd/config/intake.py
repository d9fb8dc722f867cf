"""The corrections that every reader of a source applies to its decoded pictures."""

from dataclasses import dataclass

from coopd.api import Zone


@dataclass(frozen=True)
class Intake:
    """How a source's pictures become frames: rotation, aspect, frame rate and privacy zones."""

    zones: tuple[Zone, ...] = ()
    """The `privacy` ones are blanked."""
    rotate_deg: int = 0
    """Clockwise, after any turn that the video's own tag asks for."""
    aspect: float | None = None
    """The stored picture's true width over its height."""
    fps: float | None = None
    """A frame rate to use in place of the timestamps."""
    unsqueeze: bool = True
    """Without `aspect`, put recorders' squeezed sizes in proportion."""


PLAIN = Intake()
