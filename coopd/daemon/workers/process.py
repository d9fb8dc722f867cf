"""The daemon's handle on one worker process: its messages, its output, and hang detection."""

import logging
import math
import os
import re
import signal
import socket
import tempfile
import threading
from collections.abc import Callable
from typing import Any

from coopd.daemon.workers.channel import Channel
from coopd.daemon.workers.forks import Forks
from coopd.daemon.workers.messages import WorkerReport

log = logging.getLogger(__name__)

TICK_S = 0.25
SUSPECT_BYTES = 128
MEMORY_FOLDER = "/dev/shm"
CRASHED_THREAD = re.compile(rb"Current thread (0x[0-9a-f]+)")
"""As `faulthandler` prints it."""
MAX_LINE_BYTES = 4096
EXIT_WAIT_S = 1.0
STUCK_S = 60.0
"""The longest wait for a worker to take an order, or for the fork server to make one."""


class WorkerLostError(Exception):
    """The worker crashed or hung. The message says which."""


class WorkerProcess:
    """A worker, forked on creation. Calls raise `WorkerLostError` if it dies or hangs."""

    def __init__(self, label: str, forks: Forks, masked: Callable[[str], str]) -> None:
        self.silent_s = 0.0
        """Counted in ticks, so that a box that was suspended does not wake up "hung"."""
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(STUCK_S)
        self._channel, self._forks = Channel(self._socket), forks
        # In memory where that can be, since a full disk must not keep a worker from starting.
        folder = MEMORY_FOLDER if os.access(MEMORY_FOLDER, os.W_OK) else None
        self._suspect = tempfile.TemporaryFile(buffering=0, dir=folder)  # noqa: SIM115
        self._suspect.write(bytes(SUSPECT_BYTES))
        self._crashed_thread: int | None = None
        output, into = os.pipe()
        with theirs:
            self._process = forks.fork([into, theirs.fileno(), self._suspect.fileno()])
        os.close(into)
        self._relaying = threading.Thread(
            target=self._relay, args=[output, label, masked], daemon=True
        )
        self._relaying.start()

    @property
    def pid(self) -> int | None:
        """The worker's process id, known once it has sent a report."""
        return self._process.pid

    def send(self, order: object) -> None:
        """Send an order. It blocks while the socket's buffer is full."""
        try:
            self._channel.send(order)
        except TimeoutError:
            raise WorkerLostError(f"took no order for {STUCK_S:g} s") from None
        except ConnectionError:
            raise WorkerLostError(self._fate()) from None

    def receive(self, patience_s: float) -> Any:
        """The next report, or `None` after a tick without one."""
        try:
            report = self._channel.receive(WorkerReport, TICK_S)
        except TimeoutError:
            self.silent_s += TICK_S
            if self.silent_s >= patience_s:
                raise WorkerLostError(f"hung for {patience_s:g} s") from None
            return None
        except ConnectionAbortedError as error:
            raise WorkerLostError(f"found too much: {error}") from None
        except ConnectionError:
            raise WorkerLostError(self._fate()) from None
        self.silent_s = 0.0
        if self.pid is None:
            self._process.wait(0)
        return report

    def idle(self) -> None:
        """Wait a tick while the worker owes nothing, but notice if it dies."""
        self.receive(math.inf)
        self.silent_s = 0.0

    def culprit(self, main_thread: int) -> str:
        """The plugin or model that the main thread was in, if that is the thread that was lost.

        A crash in another thread, or a kill from outside, says nothing of it.
        """
        status = self._process.wait(0)
        if status is not None and status < 0:
            self._relaying.join(EXIT_WAIT_S)
            if self._crashed_thread != main_thread:
                return ""
        name = os.pread(self._suspect.fileno(), SUSPECT_BYTES, 0)
        return name.strip(b" \0").decode(errors="replace")

    def terminate(self) -> None:
        """Ask the worker to end, with SIGTERM."""
        self._process.send_signal(signal.SIGTERM)

    def close(self) -> None:
        """Kill the worker.

        One that is stuck in the kernel, on a dead mount, is left to die when it can.
        """
        self._process.send_signal(signal.SIGKILL)
        self._fate()
        if self.pid is None and self.silent_s >= STUCK_S:
            self._forks.abandon()
        self._process.close()
        self._socket.close()
        self._suspect.close()

    def _fate(self) -> str:
        if (status := self._process.wait(EXIT_WAIT_S)) is None:
            return "stopped answering"
        return f"died ({signal.strsignal(-status)})" if status < 0 else f"exited ({status})"

    def _relay(self, descriptor: int, label: str, masked: Callable[[str], str]) -> None:
        """All that a worker prints, native libraries included, is logged without passwords."""
        with os.fdopen(descriptor, "rb") as output:
            while line := output.readline(MAX_LINE_BYTES):
                if crash := CRASHED_THREAD.match(line):
                    self._crashed_thread = int(crash[1], 16)
                log.info("%s: %s", label, masked(os.fsdecode(line).rstrip()))
