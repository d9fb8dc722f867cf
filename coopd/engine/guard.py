"""Keeps a plugin that raises or hangs from harming the others."""

import logging
import signal
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

log = logging.getLogger(__name__)

HANG_S = 10
"""One call that takes this long is a hang."""
TICK_S = 1.0
ERRORS_BEFORE_REST = 10
FIRST_REST_S = 60.0
LONGEST_REST_S = 3600.0
MAX_MESSAGE_CHARS = 200


@dataclass
class Usage:
    """What one plugin or model has cost since the process started."""

    seconds: float = 0.0
    faults: int = 0
    last_fault: str | None = None


@dataclass
class Meter:
    """Live figures, for another thread to read."""

    frames: int = 0
    """How many were analysed."""
    people_in_view: int = 0
    usage: dict[str, Usage] = field(default_factory=dict)
    running: str | None = None
    """Who is being called now: the suspect, should the process stop answering."""


@dataclass(frozen=True)
class Fault:
    plugin: str
    reason: str
    message: str


class _Hang(BaseException):
    """Not an `Exception`, so that a plugin's own `except Exception` cannot swallow it."""


@dataclass
class _Conduct:
    errors: int = 0
    rest_s: float = FIRST_REST_S
    resting_until_s: float = 0.0


class Guard:
    """Makes calls for one stream. A plugin that keeps failing is rested, for longer each time.

    Hangs are broken by SIGALRM, so only on the main thread and only in Python code.
    """

    def __init__(self, meter: Meter, on_fault: Callable[[Fault], None]) -> None:
        self.time_s = 0.0
        self._meter = meter
        self._on_fault = on_fault
        self._conduct: dict[str, _Conduct] = {}
        self._ticks = 0
        self._since = 0.0
        self._has_alarm = threading.current_thread() is threading.main_thread()

    def is_resting(self, name: str) -> bool:
        return name in self._conduct and self.time_s < self._conduct[name].resting_until_s

    def call(self, name: str, function: Callable[..., T], *args: Any) -> T | None:
        """The function's result, or `None` if it failed or its plugin is resting."""
        if self.is_resting(name):
            return None
        caller = self._switch_to(name)
        try:
            return function(*args)
        except (Exception, SystemExit, _Hang) as error:
            self._ticks = 0
            self._blame(name, error)
            return None
        finally:
            self._switch_to(caller)

    def _switch_to(self, name: str | None) -> str | None:
        """Charge the time so far to whoever was running. Calls nest, through `Person.get`."""
        previous, now = self._meter.running, time.perf_counter()
        if previous is not None:
            self._meter.usage.setdefault(previous, Usage()).seconds += now - self._since
        self._meter.running, self._since = name, now
        if self._has_alarm and previous is None:
            self._ticks = 0
            signal.signal(signal.SIGALRM, self._tick)
            signal.setitimer(signal.ITIMER_REAL, TICK_S, TICK_S)
        elif self._has_alarm and name is None:
            signal.setitimer(signal.ITIMER_REAL, 0)
        return previous

    def _tick(self, *_: object) -> None:
        # Ticks are counted, not seconds, so that a suspended process does not wake up "hung".
        self._ticks += 1
        if self._ticks * TICK_S >= HANG_S and self._meter.running:
            raise _Hang

    def _blame(self, name: str, error: BaseException) -> None:
        hung = isinstance(error, _Hang)
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.name != "_tick"]
        cause = f"no answer in {HANG_S} s" if hung else f"{type(error).__name__}: {error}"
        place = f"{Path(frames[-1].filename).name}:{frames[-1].lineno}"
        message = f"{cause[:MAX_MESSAGE_CHARS]} (at {place})"

        usage = self._meter.usage.setdefault(name, Usage())
        usage.faults += 1
        usage.last_fault = message
        conduct = self._conduct.setdefault(name, _Conduct())
        if self.time_s > conduct.resting_until_s + LONGEST_REST_S:
            conduct = self._conduct[name] = _Conduct(resting_until_s=self.time_s)
        if conduct.errors == 0:
            log.warning("plugin %s failed: %r", name, message)
        conduct.errors += 1
        if hung or conduct.errors >= ERRORS_BEFORE_REST:
            conduct.resting_until_s = self.time_s + conduct.rest_s
            conduct.rest_s = min(2 * conduct.rest_s, LONGEST_REST_S)
            conduct.errors = 0
        self._on_fault(Fault(name, "hung" if hung else "raised", message))
