"""`[privacy]`: what may be computed, what is kept, and for how long."""

from coopd.api import Settings


class PrivacyConfig(Settings):
    body_only: bool = False
    """Never look at a face: no face model is loaded."""
    keep_crops: bool = False
    """Store each passage's best shot as a picture."""
