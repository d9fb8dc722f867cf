"""`[tracking]`: how people are followed and told apart."""

from typing import Literal

from pydantic import Field

from coopd.api import Settings


class TrackingConfig(Settings):
    """The `[tracking]` table."""

    tracker: Literal["coopd", "botsort", "centroid"] = "coopd"
    """The two baselines run the detector on every analysed frame, and never link `person`."""
    rate_hz: float = Field(default=7.5, ge=2, le=30)
    """Frames analysed in a second while someone is in view."""
    max_side_px: int = Field(default=512, ge=192, le=1280)
    """The largest picture that the detector is given. Raise it for people under a tenth of
    the picture's height."""
    lost_s: float = Field(default=5.0, gt=0, le=60)
    """How long someone can be hidden and keep their passage."""
    assign_after_s: float = Field(default=0.7, ge=0, le=10)
    """How long a newcomer is watched before being compared with those who left."""
    forget_after_s: float = Field(default=120.0, ge=0, le=3600)
    """How long the looks of someone who left stay in memory. At 0, `person` links nothing."""
    gallery_size: int = Field(default=100, ge=1, le=1000)
    """The most people remembered for one stream; whoever left first is forgotten first."""
    looks_per_person: int = Field(default=6, ge=1, le=32)
    body_weight: float = Field(default=0.55, gt=0, lt=1)
    """The body's share when a body and a face are both compared."""
    linked_sources: list[list[str]] = Field(default_factory=list)
    """Groups of sources that share `person` numbers."""

    @property
    def linked(self) -> list[str]:
        return [source for group in self.linked_sources for source in group]
