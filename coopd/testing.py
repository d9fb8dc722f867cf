"""For plugin authors: play built scenes, or real clips, through the real engine."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from coopd.api import Analyzer, Box, CoopdError, Frame, Image, Key, Line, Person, Size, View
from coopd.config.load import from_table, suggest, validate
from coopd.engine.analysis import Analysis
from coopd.engine.plan import PERCEIVED, PlannedAnalyzer
from coopd.engine.registry import discover
from coopd.records import EventRecord, PassageRecord, Record, Results
from coopd.tracking.results import Sighting, TrackedFrame

__all__ = ["Actor", "Outcome", "built_in", "play", "replay"]

STANDING = Box(560, 160, 720, 640)
Edges = Box | tuple[float, float, float, float]


@dataclass(frozen=True)
class Actor:
    """One passage, of 10 s by default. The box and each reading may be a function of the time."""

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

    By default the picture is plain grey, 1280 x 720, at 10 frames a second. `date` is that of
    second 0. A plugin's fault fails the test.
    """
    kinds = analyzers if isinstance(analyzers, Sequence) else [analyzers]
    tables = [*({} for _ in kinds[1:]), dict(settings or {})]
    steps = [
        PlannedAnalyzer(kind, validate(kind.settings_model, table, None, ("plugins", kind.name)))
        for kind, table in zip(kinds, tables, strict=True)
    ]

    view = view or View()
    _check(steps, view, {key for actor in actors for key in actor.readings})

    def scripted(key: Key[Any], person: Person) -> Any:
        return _at(actors[person.passage.number - 1].readings.get(key), person.frame.time_s)

    readers = {key: partial(scripted, key) for actor in actors for key in actor.readings}
    grey = np.full((size[1], size[0], 3), 128, np.uint8)
    frames = _stage(actors, fps, picture or (lambda time_s: grey))
    analysis = Analysis(steps, readers, view)
    analysis.calendar.mark(0.0, date.timestamp() if date else 0.0)
    return _outcome(analysis.run(frames))


def built_in(name: str) -> type[Analyzer[Any]]:
    """A built-in plugin's analyzer, to `play` before yours: `"counting"` gives `CROSSINGS`."""
    known = {n: each.analyzers[0] for n, each in discover(from_table({})).items() if each.analyzers}
    if name not in known:
        raise CoopdError(f"no built-in analyzer is called {name}{suggest(name, known)}")
    return known[name]


def replay(
    video: Path | str, config: Mapping[str, Any] | None = None, source: str | None = None
) -> Outcome:
    """Run a clip through the whole pipeline, with real models, and store nothing.

    `config` is the configuration as parsed TOML, such as `{"plugins": {"enable": ["mine"]}}`.
    """
    from coopd.engine.pipeline import Pipeline

    pipeline = Pipeline(from_table(dict(config or {})))
    return _outcome(pipeline.run(pipeline.read(Path(video), source), source))


def _check(steps: Sequence[PlannedAnalyzer], view: View, scripted: set[Key[Any]]) -> None:
    """Catch the slips that would let a test pass by seeing nothing."""
    for line in view.lines:
        if not isinstance(line, Line) or max(*line.start, *line.end) > 1:
            raise CoopdError(f"a view's lines are `Line`s, in fractions of the picture: {line!r}")
    provided = {*PERCEIVED, *scripted, *(key for step in steps for key in step.analyzer.readers())}
    for step in steps:
        step.analyzer.check(step.settings, view)
        for key in set(step.analyzer.needs) - provided:
            advice = "give it to an actor, or play its `built_in` plugin first"
            warnings.warn(f"nothing provides the reading {key.name}; {advice}", stacklevel=3)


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
