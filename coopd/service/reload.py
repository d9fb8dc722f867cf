"""A reload that waits for the daemon's answer, which a bare SIGHUP does not."""

import os
import signal
import time
from pathlib import Path

from coopd.daemon.ipc.control import snapshot
from coopd.errors import CoopdError

POLL_S = 0.25
PATIENCE_S = 180.0
"""Longer than the daemon gives a worker to load the new configuration."""


def reload_daemon(state_dir: Path) -> None:
    """Send the daemon SIGHUP and wait until the new configuration is in force, or raise."""
    before = snapshot(state_dir)
    if before is None:
        raise CoopdError(f"no daemon is running on {state_dir}; a new state_dir takes a restart")
    try:
        os.kill(before.pid, signal.SIGHUP)
    except PermissionError:
        raise CoopdError("you may not do that; run `sudo systemctl reload coopd`") from None
    deadline = time.monotonic() + PATIENCE_S
    while (now := snapshot(state_dir)) and time.monotonic() < deadline:
        if now.reloads > before.reloads:
            if now.reload_error:
                raise CoopdError(f"the old configuration stays in force: {now.reload_error}")
            return
        time.sleep(POLL_S)
    raise CoopdError("the daemon did not finish reloading; see its log")
