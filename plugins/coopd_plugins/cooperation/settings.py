"""`[plugins.cooperation]`."""

from pydantic import Field

from coopd.api import Settings


class CooperationSettings(Settings):
    max_yaw_deg: float = Field(default=25.0, gt=0, le=90)
    max_pitch_deg: float = Field(default=20.0, gt=0, le=90)
    max_roll_deg: float = Field(default=25.0, gt=0, le=180)
    usable_s: float = Field(default=0.5, ge=0)
    """A usable face for this long makes a passage cooperative."""
    unusable_s: float = Field(default=1.0, gt=0)
    """An unusable one for this long, before that, opens the event."""
