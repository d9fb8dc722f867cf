"""The settings in `[plugins.garments]`."""

from pydantic import Field

from coopd.api import Settings
from coopd_plugins.garments.colours import Colour


class GarmentSettings(Settings):
    min_confidence: float = Field(default=0.5, gt=0, lt=1)
    """At 0.5, a wrist is no further from the garment's centre than the garment is wide."""
    min_duration_s: float = Field(default=1.5, ge=0)
    """Shorter handling is no interest."""
    release_s: float = Field(default=1.5, gt=0)
    """A garment can be out of sight or out of hand for this long, and the interest goes on."""
    still_s: float = Field(default=10.0, gt=0)
    """A garment that has not moved for this long has been put down, whatever hand is near."""
    min_size: float = Field(default=0.45, gt=0)
    """The side of the least square of cloth that counts, in torso lengths: about 22 cm."""
    arrival_s: float = Field(default=1.0, ge=0)
    """What someone carries this soon after coming into view is their own, such as a bag."""
    staff_colours: list[Colour] = Field(default_factory=list)
    """Someone whose top is mostly of these colours is staff."""
    staff_zones: list[str] = Field(default_factory=list)
    """The names of zones where only staff stand, such as behind the till."""
    staff_after_s: float = Field(default=3.0, gt=0)
    """This long in those zones makes someone staff for the rest of their passage."""
