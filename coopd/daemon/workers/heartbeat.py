"""A worker's heartbeat, which also carries its `WorkerStats` to the daemon."""

import time
from collections import deque
from dataclasses import replace

from coopd.daemon.ipc.snapshot import PluginStats, WorkerStats
from coopd.daemon.workers.channel import Channel
from coopd.daemon.workers.messages import StatsReport
from coopd.engine.guard import Meter

BEAT_S = 0.5
BEATS_PER_WINDOW = 6


class Heartbeat:
    """Sends rate-limited heartbeats.

    The work sets the public fields, and calls `beat` as often as it likes.
    """

    def __init__(self, channel: Channel, meter: Meter) -> None:
        self.frames = 0
        self.dropped_frames = 0
        self.lag_s = self.key_interval_s = 0.0
        self.pace = 1.0
        self.progress: float | None = None
        self._channel, self._meter = channel, meter
        self._window = deque([(time.monotonic(), WorkerStats())], BEATS_PER_WINDOW)

    def advance(self, progress: float) -> None:
        """Count one more frame of a file, and beat."""
        self.frames += 1
        self.progress = round(progress, 3)
        self.beat()

    def beat(self) -> None:
        """Send a `StatsReport`, if one is due."""
        now, meter = time.monotonic(), self._meter
        if now - self._window[-1][0] < BEAT_S:
            return
        then, before = self._window[0]
        figures = WorkerStats(
            frames=self.frames,
            analysed_frames=meter.frames,
            dropped_frames=self.dropped_frames,
            fps=round((self.frames - before.frames) / (now - then), 1),
            analysed_fps=round((meter.frames - before.analysed_frames) / (now - then), 1),
            people_in_view=meter.people_in_view,
            lag_s=round(self.lag_s, 3),
            pace=round(self.pace, 2),
            progress=self.progress,
            plugins={
                name: PluginStats(round(usage.seconds, 3), usage.faults, usage.last_fault)
                for name, usage in meter.usage.items()
            },
            key_interval_s=round(self.key_interval_s, 1),
        )
        self._window.append((now, figures))
        self.lag_s = 0.0
        self._channel.send(
            StatsReport(replace(figures, lag_s=max(f.lag_s for _, f in self._window)))
        )
