"""`[tracking]`: how people are followed and told apart."""

from coopd.api import Settings


class TrackingConfig(Settings):
    tracker: str = "coopd"
