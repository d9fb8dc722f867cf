"""For plugin authors: play built scenes, or real clips, through the real engine."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from coopd.api import Analyzer, Box, Frame, Image, Key, Person, Size, View
from coopd.config.load import from_table, validate
from coopd.engine.analysis import Analysis
from coopd.engine.plan import PlannedAnalyzer
from coopd.engine.registry import discover
from coopd.records import EventRecord, PassageRecord, Record, Results
from coopd.tracking.results import Sighting, TrackedFrame

__all__ = ["Actor", "Outcome", "built_in", "play", "replay"]

STANDING = Box(560, 160, 720, 640)
Edges = Box | tuple[float, float, float, float]


@dataclass(frozen=True)
class Actor:
    """One passage. The box and each reading is a value, or a function of the time in seconds."""

    box: Edges | Callable[[float], Edges | None] = STANDING
    """A `Box`, or its left, top, right and bottom in pixels. `None` while the person is hidden."""
    start_s: float = 0.0
    end_s: float = 10.0
    readings: Mapping[Key[Any], Any] = field(default_factory=dict)
    """By key. They stand in for models and for other analyzers."""
    scenery: bool = False


@dataclass(frozen=True)
class Outcome:
    """The rows that the store would hold. Passages are numbered from 1, as the actors are.

    An event has `kind`, `passage`, `start_s`, `end_s`, `reasons` and `details`.
    """

    passages: list[PassageRecord]
    events: list[EventRecord]

    @property
    def kinds(self) -> list[str]:
        """Each event's kind."""
        return [event.kind for event in self.events]


def play(
    analyzers: type[Analyzer[Any]] | Sequence[type[Analyzer[Any]]],
    *actors: Actor,
    settings: Mapping[str, Any] | None = None,
    view: View | None = None,
    fps: float = 10.0,
    size: Size = (1280, 720),
    picture: Callable[[float], Image] | None = None,
    date: datetime | None = None,
) -> Outcome:
    """Run an analyzer, or several in order, on actors. `settings` are those of the last one.

    The picture is plain grey unless given, and `date` is that of second 0. A plugin's fault fails
    the test.
    """
    kinds = analyzers if isinstance(analyzers, Sequence) else [analyzers]
    tables = [*({} for _ in kinds[1:]), dict(settings or {})]
    steps = [
        PlannedAnalyzer(kind, validate(kind.settings_model, table, None, ("plugins", kind.name)))
        for kind, table in zip(kinds, tables, strict=True)
    ]

    def scripted(key: Key[Any], person: Person) -> Any:
        return _at(actors[person.passage.number - 1].readings.get(key), person.frame.time_s)

    readers = {key: partial(scripted, key) for actor in actors for key in actor.readings}
    grey = np.full((size[1], size[0], 3), 128, np.uint8)
    frames = _stage(actors, fps, picture or (lambda time_s: grey))
    analysis = Analysis(steps, readers, view or View())
    analysis.calendar.mark(0.0, date.timestamp() if date else 0.0)
    return _outcome(analysis.run(frames))


def built_in(name: str) -> type[Analyzer[Any]]:
    """A built-in plugin's analyzer, to `play` before yours: `"counting"` gives `CROSSINGS`."""
    return discover(from_table({}))[name].analyzers[0]


def replay(
    video: Path | str, config: Mapping[str, Any] | None = None, source: str | None = None
) -> Outcome:
    """Run a clip through the whole pipeline, with real models, and store nothing.

    `config` is the configuration as parsed TOML, such as `{"plugins": {"enable": ["mine"]}}`.
    """
    from coopd.engine.pipeline import Pipeline

    pipeline = Pipeline(from_table(dict(config or {})))
    return _outcome(pipeline.run(pipeline.read(Path(video), source), source))


def _stage(
    actors: Sequence[Actor], fps: float, picture: Callable[[float], Image]
) -> Iterator[TrackedFrame]:
    spans = [range(round(actor.start_s * fps), round(actor.end_s * fps) + 1) for actor in actors]
    for index in range(max(span.stop for span in spans)):
        time_s = index / fps
        sightings = tuple(
            Sighting(
                number, number, box if isinstance(box, Box) else Box(*box), scenery=actor.scenery
            )
            for number, (actor, span) in enumerate(zip(actors, spans, strict=True), start=1)
            if index in span and (box := _at(actor.box, time_s))
        )
        ended = tuple(number for number, span in enumerate(spans, start=1) if index == span[-1])
        yield TrackedFrame(Frame.of(picture(time_s), index, time_s), sightings, ended=ended)


def _at(script: Any, time_s: float) -> Any:
    return script(time_s) if callable(script) else script


def _outcome(records: Iterable[Record]) -> Outcome:
    results = Results.of(records)
    for event in results.events.values():
        if event.kind == "plugin_fault":
            raise AssertionError(f"plugin {event.details['plugin']}: {event.details['error']}")
    return Outcome(
        sorted(results.passages.values(), key=lambda passage: passage.number),
        sorted((e.with_ids(int) for e in results.events.values()), key=lambda event: event.start_s),
    )
