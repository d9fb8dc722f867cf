"""What systemd is told: readiness, the watchdog's pings, and log lines with priorities."""

import logging
import os
import socket
import sys
import time
from contextlib import suppress

from coopd.text import printable

PRIORITIES = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4, logging.ERROR: 3}
LONGEST_PING_INTERVAL_S = 1.0


def is_service() -> bool:
    """Whether systemd started this process, and listens for notifications."""
    return "NOTIFY_SOCKET" in os.environ


def notify(*lines: str) -> None:
    """sd_notify(3). Outside systemd it does nothing."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel, suppress(OSError):
            channel.sendto(
                "\n".join(map(printable, lines)).encode(),
                socket.MSG_DONTWAIT,
                "\0" + address[1:] if address.startswith("@") else address,
            )


def notify_reloading() -> None:
    """Tell systemd that a reload has begun."""
    notify("RELOADING=1", f"MONOTONIC_USEC={time.monotonic_ns() // 1000}")


def ping_interval_s() -> float:
    """The time between watchdog pings: a third of systemd's limit, and a second at most."""
    allowed_s = int(os.environ.get("WATCHDOG_USEC") or 0) / 1e6
    return min(allowed_s / 3 or LONGEST_PING_INTERVAL_S, LONGEST_PING_INTERVAL_S)


class _Lines(logging.Formatter):
    """Escapes control characters, so that a file's name cannot forge a log line.

    The journal adds times itself, and reads `<priority>`.
    """

    def __init__(self, journal: bool) -> None:
        super().__init__()
        self._journal = journal

    def format(self, record: logging.LogRecord) -> str:
        if self._journal:
            prefix = f"<{PRIORITIES.get(record.levelno, 2)}>"
        else:
            prefix = f"{self.formatTime(record, '%Y-%m-%d %H:%M:%S')} {record.levelname.lower():7} "
        lines = [record.getMessage()]
        if record.exc_info:
            lines += self.formatException(record.exc_info).split("\n")
        return "\n".join(prefix + printable(line) for line in lines)


def set_up_logging() -> None:
    """Log to stderr, in the journal's format if that is where it leads."""
    stream = os.fstat(sys.stderr.fileno())
    handler = logging.StreamHandler()
    handler.setFormatter(
        _Lines(os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}")
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.getLogger("coopd").setLevel(logging.INFO)
