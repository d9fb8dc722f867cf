import time
from dataclasses import dataclass

import numpy as np
import pytest

from coopd.api import (
    Analyzer,
    Box,
    EventRule,
    Frame,
    Key,
    Settings,
    Shot,
    Summary,
    View,
    Zone,
    provides,
)
from coopd.api.readings import FACE
from coopd.engine import guard
from coopd.engine.analysis import Analysis
from coopd.engine.budget import Budget
from coopd.engine.plan import PlannedAnalyzer
from coopd.records import EventRecord, PassageRecord, Results
from coopd.testing import Actor, play
from coopd.tracking.results import Sighting, TrackedFrame

BOX = Box(10, 10, 30, 50)
PICTURE = np.zeros((60, 80, 3), np.uint8)
WIDTH = Key[float]("width")


@dataclass
class Frames:
    count: int = 0

    def absorb(self, later):
        self.count += later.count


class Present(Analyzer):
    name = "present"
    rule = EventRule("present", hold_s=0.5, once=True)

    def analyze(self, scene):
        for person in scene.people:
            person.passage.state(Frames).count += 1
            person.passage.report(self.rule, True)

    def summarize(self, passage):
        return Summary(readings={"frames": passage.state(Frames).count})


def frames(numbers, merged_at=None):
    """Ten a second, each showing the passage with that number."""
    for index, number in enumerate(numbers):
        merged = ((2, 1),) if index == merged_at else ()
        yield TrackedFrame(
            Frame.of(PICTURE, index, index / 10), (Sighting(number, 1, BOX),), merged
        )


def records(kinds, tracked, **options):
    return list(
        Analysis([PlannedAnalyzer(k, Settings()) for k in kinds], {}, View(), **options).run(
            tracked
        )
    )


def faulty(action):
    class Faulty(Analyzer):
        name = "faulty"

        def analyze(self, scene):
            action(scene.people[0])

    return Faulty


def test_a_passage_is_stored_before_its_event_and_closed_at_the_end():
    stored = records([Present], frames([1] * 20))
    assert [type(record) for record in stored] == [PassageRecord, EventRecord] * 2
    assert [stored[0].open, stored[1].end_s, stored[2].open, stored[3].end_s] == [
        True,
        None,
        False,
        1.9,
    ]


def test_an_hour_in_view_is_a_few_writes_a_minute():
    tracked = (TrackedFrame(Frame.of(PICTURE, i, i), (Sighting(1, 1, BOX),)) for i in range(3600))
    assert len(records([Present], tracked)) < 130


def test_merged_passages_share_their_state_and_one_event():
    results = Results.of(records([Present], frames([1] * 10 + [2] * 10 + [1] * 10, merged_at=20)))
    [passage], [event] = results.passages.values(), results.events.values()
    assert (passage.start_s, passage.end_s, passage.readings["present"]) == (0, 2.9, {"frames": 30})
    assert (event.number, event.passage, event.start_s, event.end_s) == (1, 1, 0, 2.9)


def test_a_reading_is_computed_once_and_only_when_asked_for():
    computed = []

    class Ruler(Analyzer):
        name = "ruler"

        @provides(WIDTH)
        def width(self, person):
            computed.append(person.frame.time_s)
            return person.box.width

    class Asker(Analyzer):
        name = "asker"
        needs = (WIDTH,)

        def analyze(self, scene):
            if scene.frame.time_s == 1:
                assert [scene.people[0].get(WIDTH) for _ in range(2)] == [20, 20]

    play([Ruler, Asker], Actor(BOX, end_s=2))
    assert computed == [1]


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda person: 1 / 0, "ZeroDivisionError"),
        (lambda person: exit(3), "SystemExit"),
        (lambda person: time.sleep(600), "no answer"),
        (lambda person: person.get(WIDTH), "without listing it in `needs`"),
        (lambda person: person.passage.report(EventRule("No Good"), True), "an event kind is"),
        (lambda p: p.passage.report(EventRule("k"), True, details={"a": "x" * 5000}), "the limit"),
        (lambda p: p.passage.report(EventRule("k"), True, details={"a": PICTURE}), "ndarray"),
    ],
)
def test_a_faulty_plugin_gives_one_event_and_the_others_work_on(action, message, monkeypatch):
    monkeypatch.setattr(guard, "TICK_S", 0.1)
    monkeypatch.setattr(guard, "HANG_S", 0.5)
    results = Results.of(records([faulty(action), Present], frames([1] * 30)))
    fault, present = results.events.values()
    assert (fault.kind, fault.details["plugin"]) == ("plugin_fault", "faulty")
    assert message in fault.details["error"]
    assert (present.kind, present.end_s) == ("present", 2.9)


def test_a_failing_plugin_is_rested_then_tried_again():
    calls = []
    plugin = faulty(lambda person: calls.append(person.frame.time_s) or 1 / 0)
    records([plugin], frames([1] * 700))
    assert len(calls) == 2 * (guard.TOLERATED_ERRORS + 1)
    assert calls[-1] > 60


def test_an_ignore_zone_silences_only_the_kinds_that_it_names():
    def kinds(silences):
        zone = Zone("bed", "ignore", ((0, 0), (1, 0), (1, 1), (0, 1)), frozenset(silences))
        return play(Present, Actor(end_s=2), view=View(zones=(zone,))).kinds

    assert (kinds(["present"]), kinds(["running"])) == ([], ["present"])


@pytest.mark.parametrize("keep_crops", [False, True])
def test_pixels_leave_the_engine_only_on_opt_in(keep_crops):
    plugin = faulty(lambda person: person.passage.offer(Shot(0, BOX, 50), person.frame.crop(BOX)))
    [offer] = Results.of(records([plugin], frames([1]), keep_crops=keep_crops)).shots.values()
    assert bool(offer.jpeg_base64) == keep_crops


@pytest.mark.parametrize(
    ("pace", "face_frames", "tracking"), [(1, 40, 1), (0.88, 14, 1), (0.5, 4, 1), (0.25, 4, 0.5)]
)
def test_overload_rests_faces_before_anything_else(pace, face_frames, tracking):
    seen_s = []

    class OfFaces(Analyzer):
        name = "of_faces"
        needs = (FACE,)

        def analyze(self, scene):
            seen_s.append(scene.frame.time_s)

    results = Results.of(records([Present, OfFaces], frames([1] * 40), budget=Budget(pace=pace)))
    assert results.passages[1].readings["present"] == {"frames": 40}
    assert len(seen_s) == face_frames
    assert Budget(pace=pace).tracking_share == tracking
