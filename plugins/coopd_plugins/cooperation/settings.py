"""The settings in `[plugins.cooperation]`."""

from typing import Literal

from pydantic import Field

from coopd.api import Settings


class CooperationSettings(Settings):
    rule: Literal["recogniser", "strict"] = "recogniser"
    """Whether a face must be of use to a recogniser, or must look straight into the camera."""
    min_utility: float = Field(default=3.0, ge=0, le=100)
    """A face of less is not usable. It can be low, as a recogniser tries frame after frame."""
    min_still_utility: float = Field(default=82.0, ge=0, le=100)
    """The same for a still picture, which is the only try."""
    min_clarity: float = Field(default=20.0, ge=0, le=100)
    """Nobody is blamed on a picture that would give a bare, frontal face less utility."""
    max_yaw_deg: float = Field(default=25.0, gt=0, le=90)
    max_pitch_deg: float = Field(default=20.0, gt=0, le=90)
    max_roll_deg: float = Field(default=25.0, gt=0, le=180)
    usable_s: float = Field(default=0.3, ge=0)
    """A usable face for this long makes a passage cooperative."""
    unusable_s: float = Field(default=1.0, gt=0)
    """An unusable one for this long, before that, opens the event."""
    averted_s: float = Field(default=2.0, gt=0)
    """A gaze that is clearly elsewhere counts against someone once it has lasted this long."""
