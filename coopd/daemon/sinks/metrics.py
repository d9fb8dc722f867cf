"""The daemon's state as Prometheus metrics, and as a verdict on its health."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from operator import attrgetter
from pathlib import Path
from typing import get_args

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from coopd.daemon.ipc.snapshot import SinkStatus, Snapshot, SourceStatus, State
from coopd.store import feed, follow
from coopd.store.database import reading
from coopd.store.queries import VERDICTS
from coopd.text import printable
from coopd.vocabulary import EVENT_KINDS

STATES = get_args(State)
UNWELL = "starting", "offline", "degraded", "stalled"

OF_SOURCES = (
    ("people_in_view", "figures.people_in_view", "People in view now."),
    ("lag_seconds", "figures.lag_s", "From a frame's arrival to the end of its analysis."),
    ("pace_ratio", "figures.pace", "Under 1, the box looks less often in order to keep up."),
    ("files_waiting", "files_waiting", "Files that are still to be analysed."),
    ("frames_total", "figures.frames", "Frames taken."),
    ("dropped_frames_total", "figures.dropped_frames", "Frames dropped in order to keep up."),
    ("reconnects_total", "reconnects", "Times that the camera came back."),
    ("worker_restarts_total", "worker_restarts", "Times that the worker was replaced."),
)
OF_SINKS = (
    ("sink_waiting", "waiting", "Messages or changes that are still to be sent."),
    ("sink_delivered_total", "delivered", "Messages or changes delivered."),
    ("sink_given_up_total", "given_up", "Messages that the receiver kept refusing."),
)


def problems(now: Snapshot) -> list[str]:
    """What is wrong, without causes, which may name files and hosts."""
    found = [f"source {s.name} is {s.state}" for s in now.sources if s.state in UNWELL]
    found += [f"sink {sink.name} is failing" for sink in now.sinks if sink.state == "failing"]
    return found + ["results cannot be stored"] * bool(now.store_error)


class MetricsCollector:
    """A Prometheus collector. It counts events and passages from the store's change log."""

    def __init__(self, state_dir: Path, snapshot: Callable[[], Snapshot]) -> None:
        self._state_dir, self._snapshot = state_dir, snapshot
        self._mutex = threading.Lock()
        self._events: Counter[tuple[str, str]] = Counter()
        self._passages: Counter[tuple[str, str]] = Counter()
        with reading(state_dir) as db:
            self._cursor = follow.latest(db)

    def collect(self) -> Iterator[Metric]:
        """The metrics for one scrape."""
        now = self._snapshot()
        yield _family("healthy", "1 if /health answers 200.", [], [((), not problems(now))])
        yield _family("uptime_seconds", "Since the daemon started.", [], [((), now.uptime_s)])
        states = [((s.name, each), s.state == each) for s in now.sources for each in STATES]
        yield _family("source_state", "1 for the state it is in.", ["source", "state"], states)
        yield from _of_each("source", now.sources, OF_SOURCES)
        up = [([sink.name], sink.state == "online") for sink in now.sinks]
        yield _family("sink_up", "1 while all gets through.", ["sink"], up)
        yield from _of_each("sink", now.sinks, OF_SINKS)
        usage = [((s.name, name), p) for s in now.sources for name, p in s.figures.plugins.items()]
        for field, text in ("seconds", "Time spent in it."), ("faults", "Times that it failed."):
            samples = [(labels, getattr(plugin, field)) for labels, plugin in usage]
            yield _family(f"plugin_{field}_total", text, ["source", "plugin"], samples)
        yield from self._results([source.name for source in now.sources])

    def _results(self, sources: Sequence[str]) -> list[Metric]:
        with self._mutex, reading(self._state_dir) as db:
            ended = feed.ended_after(db, self._cursor)
            self._cursor = ended.cursor
            # A series that is born at 1 hides its first step from `increase()`.
            self._events.update(dict.fromkeys(product(sources, EVENT_KINDS), 0))
            self._passages.update(dict.fromkeys(product(sources, (*VERDICTS, "none")), 0))
            self._events.update(ended.events)
            self._passages.update(ended.passages)
            events, passages = self._events.items(), self._passages.items()
            return [
                _family("events_total", "Events that ended.", ["source", "kind"], events),
                _family("passages_total", "Passages that ended.", ["source", "verdict"], passages),
            ]


def _of_each(
    label: str, parts: Sequence[SourceStatus | SinkStatus], table: Iterable[tuple[str, str, str]]
) -> Iterator[Metric]:
    for name, field, text in table:
        yield _family(name, text, [label], [([p.name], attrgetter(field)(p)) for p in parts])


def _family(
    name: str, text: str, labels: Sequence[str], samples: Iterable[tuple[Sequence[str], float]]
) -> Metric:
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = kind(f"coopd_{name}", text, labels=labels)
    for values, number in samples:
        family.add_metric([printable(value) for value in values], float(number))
    return family
