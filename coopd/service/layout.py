"""Where the service's files are. The unit and the files beside it name the same paths."""

from dataclasses import dataclass
from pathlib import Path

USER = "coopd"
UNIT = "coopd.service"

RELEASES = Path("/opt/coopd/releases")
"""One virtual environment for each release, so that an upgrade is a change of one link."""
CURRENT = Path("/opt/coopd/current")
PREVIOUS = Path("/opt/coopd/previous")
COMMAND = Path("/usr/local/bin/coopd")
INBOX = Path("/srv/coopd/inbox")

SYSUSERS = Path("/etc/sysusers.d/coopd.conf")
TMPFILES = Path("/etc/tmpfiles.d/coopd.conf")
UNIT_FILE = Path("/etc/systemd/system") / UNIT
SHIPPED = {
    SYSUSERS: "systemd/sysusers.conf",
    TMPFILES: "systemd/tmpfiles.conf",
    UNIT_FILE: f"systemd/{UNIT}",
}

_HIDDEN = "/home", "/root", "/run/user", "/tmp", "/var/tmp"


def is_hidden(path: Path) -> bool:
    """Whether the unit's `ProtectHome=` or `PrivateTmp=` keeps the daemon from seeing a path."""
    return any(path.resolve().is_relative_to(folder) for folder in _HIDDEN)


@dataclass(frozen=True)
class Root:
    """The tree that is installed into: `/`, or one that will be booted elsewhere."""

    folder: Path

    def __truediv__(self, path: Path) -> Path:
        return self.folder / path.relative_to("/")

    @property
    def is_booted(self) -> bool:
        """Whether it is this system, and systemd runs it: sd_booted(3)."""
        return self.folder == Path("/") and Path("/run/systemd/system").is_dir()
