"""One stream's analysis: hands tracked frames to the analyzers and collects their records."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from coopd.api import Analyzer, Camera, Frame, Key, Person, Scene, View
from coopd.api.face import FACE_CLAIMS, FaceClaims
from coopd.api.readings import FACE, FOUND_LYING, SKELETON
from coopd.api.timing import MAX_STEP_S
from coopd.calibration.calibrator import Calibrator
from coopd.engine import rows
from coopd.engine.budget import Budget
from coopd.engine.calendar import Calendar
from coopd.engine.faults import FaultLog
from coopd.engine.guard import Guard, Meter, PluginFault
from coopd.engine.passage import Context, OpenPassage, SeenPerson
from coopd.engine.plan import PlannedAnalyzer
from coopd.records import EventRecord, Merge, PassageRecord, Record
from coopd.scoring import ScoreModel
from coopd.store.camera_file import CameraFile
from coopd.tracking.results import Sighting, TrackedFrame

Readers = Mapping[Key[Any], Callable[[Person], Any]]

REVIEW_EVERY_S = 1.0
"""How often an open passage is summarized."""


class Analysis:
    """Runs the analyzers on one stream's tracked frames, and keeps its open passages."""

    def __init__(
        self,
        steps: Sequence[PlannedAnalyzer],
        models: Readers,
        view: View,
        *,
        meter: Meter | None = None,
        absent: Sequence[PluginFault] = (),
        keep_crops: bool = False,
        budget: Budget | None = None,
        site_score: Callable[[], ScoreModel | None] = lambda: None,
        camera_file: CameraFile | None = None,
    ) -> None:
        self.calendar = Calendar()
        self._camera_file = camera_file
        self._calibrator: Calibrator | None = None
        self._budget, self._site_score = budget or Budget(), site_score
        self._meter = meter or Meter()
        self._context = Context(view, keep_crops, self._meter)
        self._outbox: list[Record] = []
        self._faults = FaultLog(self._context, self._outbox)
        self._guard = Guard(self._meter, self._faults.add)
        self._passages: dict[int, OpenPassage] = {}
        self._analyzers: dict[str, Analyzer[Any]] = {}
        self._interrupted_s = math.inf
        self.configure(steps, models, view, absent, keep_crops=keep_crops)

    def configure(
        self,
        steps: Sequence[PlannedAnalyzer],
        models: Readers,
        view: View,
        absent: Sequence[PluginFault],
        *,
        keep_crops: bool,
    ) -> None:
        """Apply new settings. Passages carry on, as does an analyzer whose own are unchanged."""
        context, earlier, self._analyzers = self._context, self._analyzers, {}
        context.view, context.keep_crops = view, keep_crops
        context.silent = {step.analyzer.name for step in steps if step.silent}
        self._readers = {key: (f"{key.name} model", read) for key, read in models.items()}
        self._absent = {fault.plugin for fault in absent}
        for fault in absent:
            self._faults.add(fault)
        for step in steps:
            self._start(step, view, earlier.get(step.analyzer.name))
        for passage in self._passages.values():
            passage.interrupt(earlier.keys() - self._analyzers.keys())

    def run(self, frames: Iterable[TrackedFrame]) -> Iterator[Record]:
        """Analyse a whole stream, and close it."""
        for tracked in frames:
            yield from self.step(tracked)
        yield from self.close()

    def interrupt(self) -> None:
        """Note that the stream is ending, so events of those in view close as `interrupted`."""
        self._interrupted_s = self._context.time_s

    def close(self) -> list[Record]:
        """End every passage and plugin fault, and return the last records."""
        for number in list(self._passages):
            self._end(number)
        self._faults.close()
        if self._calibrator:
            self._calibrator.save()
        self._meter.people_in_view = 0
        return self._drain()

    def open_rows(self) -> list[Record]:
        """Bring the open passages' rows up to date."""
        for passage in self._passages.values():
            if passage.row or not passage.scenery:
                self._store(passage, is_open=True, always=True)
        return self._drain()

    def step(self, tracked: TrackedFrame) -> list[Record]:
        """Run the analyzers on one frame, and return the records that result."""
        frame = tracked.frame
        self._set_clock(frame.time_s)
        for absorbed, kept in tracked.merged:
            self._merge(absorbed, kept)
        people = self.people(frame, tracked.sightings)
        scene = Scene(frame, people, self._calibrate(frame, people), self._context.date)
        with_faces = self._budget.takes_faces(frame.time_s)
        for name, analyzer in self._analyzers.items():
            if with_faces or FACE not in analyzer.needs:
                self._guard.call(name, analyzer.analyze, scene)
        for passage in self._passages.values():
            due = passage.end_s - passage.reviewed_s >= REVIEW_EVERY_S and not passage.scenery
            if due or passage.outbox:
                self._store(passage, is_open=True)
        for number in tracked.ended:
            self._end(number)
        while self._meter.unreported:
            self._faults.add(self._meter.unreported.popleft())
        self._faults.review(self._is_out_of_action)
        self._meter.frames += 1
        self._meter.people_in_view = sum(not person.passage.scenery for person in people)
        return self._drain()

    def people(self, frame: Frame, sightings: Sequence[Sighting]) -> list[SeenPerson]:
        """The people in view, ready to be asked for readings. New passages are opened."""
        people = []
        for seen in sightings:
            if seen.passage not in self._passages:
                self._passages[seen.passage] = OpenPassage(
                    self._context, seen.passage, frame.time_s
                )
            passage = self._passages[seen.passage]
            passage.see(seen, frame)
            others = [other.box for other in sightings if other is not seen]
            known: dict[Key[Any], Any] = {SKELETON: seen.skeleton} if seen.skeleton else {}
            theirs = [other.face for other in sightings if other.face and other is not seen]
            known[FACE_CLAIMS] = FaceClaims(seen.face, theirs)
            known |= {FOUND_LYING: True} if seen.found_lying else {}
            people.append(
                SeenPerson(passage, frame, seen.box, seen.detected, others, self._read, known)
            )
        return people

    def _calibrate(self, frame: Frame, people: Sequence[Person]) -> Camera:
        fov_deg = self._context.view.stated_fov_deg
        self._calibrator = self._calibrator or Calibrator(frame.size, fov_deg, self._camera_file)
        self._calibrator.restate(fov_deg)
        self._calibrator.watch(people)
        return self._calibrator.camera

    def _is_out_of_action(self, name: str) -> bool:
        fault = self._meter.detector_fault
        is_detector = fault is not None and fault.plugin == name
        return is_detector or name in self._absent or self._guard.is_resting(name)

    def _start(self, step: PlannedAnalyzer, view: View, analyzer: Analyzer[Any] | None) -> None:
        name = step.analyzer.name
        if analyzer is None or (analyzer.settings, analyzer.view) != (step.settings, view):
            analyzer = self._guard.call(name, step.analyzer, step.settings, view)
        if analyzer is None:
            self._absent.add(name)
            return
        self._analyzers[name] = analyzer
        for key, method in analyzer.readers().items():
            self._readers[key] = name, partial(method, analyzer)

    def _read(self, person: SeenPerson, key: Key[Any]) -> Any:
        """A person's reading in this frame, computed on first use and then cached."""
        asker = self._analyzers.get(self._meter.running or "")
        provider, read = self._readers.get(key, (None, None))
        if asker and key not in (*asker.needs, *asker.uses) and provider != asker.name:
            raise LookupError(f"it asked for {key.name} without listing it in `needs` or `uses`")
        if key not in person.readings:
            # Unknown until computed, so that two readings that consult each other cannot loop.
            person.readings[key] = None
            if provider and read:
                person.readings[key] = self._guard.call(provider, read, person)
        return person.readings[key]

    def _merge(self, absorbed: int, kept: int) -> None:
        gone = self._passages.pop(absorbed, None)
        if gone is None:
            return
        if kept not in self._passages:
            self._passages[kept] = OpenPassage(self._context, kept, gone.start_s)
        passage = self._passages[kept]
        if gone.row:
            self._store(passage, is_open=True)
            self._outbox.append(Merge(absorbed, kept))
        passage.absorb(gone, self._join_states)
        for each in self._passages.values():
            each.rename(absorbed, kept)

    def _join_states(self, earlier: Any, later: Any) -> None:
        self._guard.call(type(earlier).__module__, earlier.absorb, later)

    def _end(self, number: int) -> None:
        passage = self._passages.pop(number, None)
        if passage is None:
            return
        # Last reports are made as of when the person was last seen, not when they were given up.
        now_s, self._context.time_s = self._context.time_s, passage.end_s
        for name, analyzer in self._analyzers.items():
            self._guard.call(name, analyzer.finish, passage)
        passage.close(interrupted=passage.end_s > self._interrupted_s - MAX_STEP_S)
        self._context.time_s = now_s
        if passage.row or passage.outbox or not passage.scenery:
            self._store(passage, is_open=False)

    def _store(self, passage: OpenPassage, *, is_open: bool, always: bool = False) -> None:
        """Queue a passage's row if it has changed, then the records that wait for it."""
        row = PassageRecord(passage.number, passage.person, passage.start_s, passage.end_s, is_open)
        for name, analyzer in self._analyzers.items():
            row = self._guard.call(name, _summarized, row, analyzer, passage) or row
        row = rows.rescored(row, self._site_score())
        passage.reviewed_s = passage.end_s
        if always or rows.is_news(passage.row, row):
            passage.row = row
            self._outbox.append(row)
        # The row of a passage that an event names must reach the store before that event.
        events = (each for each in passage.outbox if isinstance(each, EventRecord))
        named = [number for event in events for number in event.named.values()]
        for other in filter(None, map(self._passages.get, named)):
            if other.row is None:
                self._store(other, is_open=True)
        self._outbox += passage.outbox
        passage.outbox.clear()

    def _set_clock(self, time_s: float) -> None:
        self._context.time_s = self._guard.time_s = time_s
        self._context.date = self.calendar.date(time_s, self._context.view.time_zone)

    def _drain(self) -> list[Record]:
        records = self._outbox.copy()
        self._outbox.clear()
        return records


def _summarized(row: PassageRecord, analyzer: Analyzer[Any], passage: OpenPassage) -> PassageRecord:
    return rows.with_summary(row, analyzer.name, analyzer.summarize(passage))
