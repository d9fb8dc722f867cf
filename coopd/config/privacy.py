"""`[privacy]`: what may be computed, what is kept, and for how long."""

from pydantic import Field

from coopd.api import Settings
from coopd.api.spelling import Kinds


class PrivacyConfig(Settings):
    """The `[privacy]` table."""

    body_only: bool = False
    """Never look at a face: no face model is loaded."""
    keep_crops: bool = False
    """Store each passage's best shot as a picture."""
    crop_hours: float = Field(default=72.0, gt=0)
    """How long a stored crop is kept."""
    still_minutes: float = Field(default=10.0, ge=0, le=1440)
    """How long the still of a camera's alert stays in memory. At 0, none is made."""
    keep_clips: bool = False
    """Store a clip of each of a camera's events."""
    clip_kinds: Kinds = Field(default_factory=list)
    """Only of these kinds. Empty: all."""
    clip_before_s: float = Field(default=5.0, ge=0, le=30)
    clip_after_s: float = Field(default=5.0, ge=0, le=30)
    clip_hours: float = Field(default=72.0, gt=0)
    """How long a stored clip is kept."""
    clips_max_mb: float = Field(default=1000.0, gt=0)
    """Past this, the oldest clips go."""
    pixelate_faces: bool = False
    """In stored clips."""
    retention_days: float | None = Field(default=None, gt=0)
    """How long events and passages are kept after they are stored. Unset, they stay."""
