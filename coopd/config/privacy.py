"""`[privacy]`: what may be computed, what is kept, and for how long."""

from pydantic import Field

from coopd.api import Settings


class PrivacyConfig(Settings):
    body_only: bool = False
    """Never look at a face: no face model is loaded."""
    keep_crops: bool = False
    """Store each passage's best shot as a picture."""
    crop_hours: float = Field(default=72.0, gt=0)
    """How long a stored crop is kept."""
    retention_days: float | None = Field(default=None, gt=0)
    """How long events and passages are kept after they are stored. Unset, they stay."""
