"""The settings in `[plugins.cascade]`."""

from pydantic import Field

from coopd.api import ConfigPath, Settings
from coopd_plugins.cascade.features import WINDOW_PX

MIN_SCORE = 0.0
"""The SVMs' own boundary between faces and the rest."""
MIN_FACE_PX = WINDOW_PX // 2
"""Enlarging a picture further adds work and no detail."""


class CascadeSettings(Settings):
    model: ConfigPath | None = None
    """A file made by `coopd cascade train`."""
    min_score: float = -0.5
    """Lower than for `coopd cascade detect`, since the face mesh checks each candidate."""
    min_face_px: int = Field(default=WINDOW_PX, ge=MIN_FACE_PX)
    """The smallest head to find. Half the size takes four times as long."""
