"""The daemon's end of the fork server."""

import json
import logging
import os
import select
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict

from coopd.daemon.workers.messages import Setup

log = logging.getLogger(__name__)

WITHHELD = {"NOTIFY_SOCKET", "WATCHDOG_USEC", "http_proxy"}
"""Only the daemon speaks to systemd, and FFmpeg would send a camera's traffic to a proxy."""
ALLOCATOR = {"MALLOC_ARENA_MAX": "1"}
"""glibc would give each thread a heap of its own, and keep what is freed in each."""
SERVER = "coopd.daemon.workers.fork_server"
NUMBER_BYTES = 16


class Forked:
    """A process that the fork server made. Closing this kills it."""

    def __init__(self, lifeline: socket.socket) -> None:
        self._lifeline = lifeline
        self._heard: list[int] = []
        """Its pid, and then its exit code."""

    @property
    def pid(self) -> int | None:
        return self._heard[0] if self._heard else None

    def wait(self, timeout_s: float) -> int | None:
        """Its exit code, if it has ended by then. A negative one is a signal."""
        while len(self._heard) < 2 and select.select([self._lifeline], [], [], timeout_s)[0]:
            message = b""
            with suppress(ConnectionError):
                message = self._lifeline.recv(NUMBER_BYTES)
            self._heard.append(int(message or -signal.SIGKILL))  # It died with the server.
        return self._heard[1] if len(self._heard) > 1 else None

    def send_signal(self, number: int) -> None:
        """Have the fork server signal the process, if it is still there."""
        with suppress(ConnectionError):
            self._lifeline.send(bytes([number]))

    def close(self) -> None:
        self._lifeline.close()


class Forks:
    """Starts a fork server when one is needed. It ends when this and its workers have gone."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._lock = threading.Lock()
        self._control: socket.socket | None = None

    def fork(self, descriptors: Sequence[int]) -> Forked:
        """Fork a worker. Any thread may ask.

        The descriptors are its output pipe, its channel and its `SharedMeter` file.
        """
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with self._lock, theirs:
            # The server never writes to this socket, so it is readable only once that has exited.
            if self._control is None or select.select([self._control], [], [], 0)[0]:
                self._control = self._start()
            with suppress(ConnectionError):  # The worker is then found dead, and replaced.
                socket.send_fds(self._control, [b"+"], [theirs.fileno(), *descriptors])
        return Forked(ours)

    def abandon(self) -> None:
        """Have the next worker come from a new server, as this one does not answer."""
        with self._lock:
            self._control = None

    def _start(self) -> socket.socket:
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            server = subprocess.Popen(
                [sys.executable, "-P", "-u", "-m", SERVER, str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs.fileno()],
                env=ALLOCATOR | {k: v for k, v in os.environ.items() if k not in WITHHELD},
                process_group=0,  # Ctrl-C is for the daemon, which stops its workers in order.
            )
        threading.Thread(target=_attend, args=[server, self._setup], daemon=True).start()
        return ours


def _attend(server: subprocess.Popen[bytes], setup: Setup) -> None:
    output, _ = server.communicate(json.dumps(asdict(setup)).encode())
    if server.returncode:
        log.warning("the fork server ended (%d): %s", server.returncode, os.fsdecode(output))
