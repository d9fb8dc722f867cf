"""`[metrics]`: the Prometheus and health endpoint."""

from pydantic import Field

from coopd.api import Settings


class MetricsConfig(Settings):
    """The `[metrics]` table."""

    enabled: bool = False
    host: str = Field(default="127.0.0.1", pattern=r"^[\w.:%-]+$")
    """The address to listen on. There is no login, so think before making it `0.0.0.0`."""
    port: int = Field(default=9747, ge=1, le=65535)
