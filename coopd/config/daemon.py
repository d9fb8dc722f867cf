"""`[daemon]`: time-outs, scan intervals and the number of file workers."""

from pydantic import Field

from coopd.api import Settings


class DaemonConfig(Settings):
    """The `[daemon]` table."""

    settle_s: float = Field(default=1.5, gt=0, le=3600)
    """A file is taken once it has not changed for this long."""
    scan_s: float = Field(default=20.0, gt=0, le=86400)
    """Time between scans of a watched folder, which find what no notification announced."""
    offline_s: float = Field(default=10.0, ge=1, le=600)
    """A camera that sends no picture for this long is offline. It gets twice as long to connect."""
    hang_s: float = Field(default=30.0, ge=1, le=3600)
    """A worker that finishes no frame for this long is killed and replaced."""
    file_workers: int | None = Field(default=None, ge=1, le=64)
    """The most workers for the watched folders. By default, one for each free core."""
