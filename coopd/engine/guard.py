"""Isolates a plugin that raises or hangs, with a watchdog timer and a circuit breaker."""

import logging
import signal
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from coopd.api import Frame
from coopd.api.backends import Detection, PeopleDetector, Search, profile_of
from coopd.resilience import CircuitBreaker

log = logging.getLogger(__name__)

HANG_S = 10
"""One call that takes this long is a hang."""
TICK_S = 1.0
TOLERATED_ERRORS = 9
MAX_MESSAGE_CHARS = 200


@dataclass
class Usage:
    """What one plugin or model has cost since the process started."""

    seconds: float = 0.0
    faults: int = 0
    last_fault: str | None = None


@dataclass(frozen=True)
class PluginFault:
    """One failure of a plugin."""

    plugin: str
    reason: str
    message: str


@dataclass
class Meter:
    """A pipeline's live counters, for another thread to read."""

    frames: int = 0
    """How many were analysed."""
    people_in_view: int = 0
    usage: dict[str, Usage] = field(default_factory=dict)
    running: str | None = None
    """Who is being called now: the suspect, should the process stop answering."""
    detector_fault: PluginFault | None = None
    """Of the people detector's last pass."""
    unreported: deque[PluginFault] = field(default_factory=lambda: deque(maxlen=100))
    """The detector's faults, on their way from the tracker's thread to the analysis."""

    def of(self, name: str) -> Usage:
        """The usage of a plugin or model, created on first use."""
        if (usage := self.usage.get(name)) is None:
            usage = Usage()
            self.usage = self.usage | {name: usage}  # A copy: another thread may be reading it.
        return usage

    def note(self, name: str, error: BaseException) -> PluginFault:
        """Count an exception against a plugin, and describe it as a fault."""
        hung = isinstance(error, _Hang)
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.name != "_tick"]
        cause = f"no answer in {HANG_S} s" if hung else f"{type(error).__name__}: {error}"
        place = f"{Path(frames[-1].filename).name}:{frames[-1].lineno}"
        usage = self.of(name)
        usage.faults += 1
        usage.last_fault = f"{cause[:MAX_MESSAGE_CHARS]} (at {place})"
        return PluginFault(name, "hung" if hung else "raised", usage.last_fault)


class _Hang(BaseException):
    """Raised in a call that hangs. A plugin's own `except Exception` cannot swallow it."""


class Guard:
    """Calls plugins for one stream. A circuit breaker suspends one that keeps failing.

    Hangs are broken by SIGALRM, so only on the main thread and only in Python code.
    """

    def __init__(self, meter: Meter, on_fault: Callable[[PluginFault], None]) -> None:
        self.time_s = 0.0
        self._meter = meter
        self._on_fault = on_fault
        self._breakers: dict[str, CircuitBreaker] = {}
        self._ticks = 0
        self._since = 0.0
        self._has_alarm = threading.current_thread() is threading.main_thread()

    def is_resting(self, name: str) -> bool:
        """Whether the plugin's circuit breaker is open, so that its calls are skipped."""
        return name in self._breakers and self._breakers[name].is_open(self.time_s)

    def call[T](self, name: str, function: Callable[..., T], *args: Any) -> T | None:
        """Call a plugin's function. Returns `None` if it fails or its circuit breaker is open."""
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
            self._meter.of(previous).seconds += now - self._since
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
        fault = self._meter.note(name, error)
        breaker = self._breakers.setdefault(name, CircuitBreaker(TOLERATED_ERRORS))
        if breaker.fail(self.time_s, at_once=fault.reason == "hung"):
            log.warning("plugin %s failed: %r", name, fault.message)
        self._on_fault(fault)


class GuardedDetector:
    """A plugin's people detector. Where it raises, nobody is found, and the stream is told."""

    def __init__(self, name: str, detector: PeopleDetector, meter: Callable[[], Meter]) -> None:
        self.confident_score, self.passes_per_s = detector.confident_score, detector.passes_per_s
        self.profile = profile_of(detector)
        self._name, self._detector, self._meter = name, detector, meter

    def detect(self, frame: Frame, search: Search) -> list[Detection]:
        meter = self._meter()
        try:
            found = [each for each in self._detector.detect(frame, search) if each.box.area > 0]
        except (Exception, SystemExit) as error:
            fault = meter.note(self._name, error)
            if meter.detector_fault is None:
                log.warning("plugin %s failed: %r", self._name, fault.message)
            meter.detector_fault = fault
            meter.unreported.append(fault)
            return []
        meter.detector_fault = None
        return found
