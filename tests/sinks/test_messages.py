"""What is sent, and when: a real store, and a sink that only listens."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coopd.api.sinks import UnreachableError
from coopd.config.privacy import PrivacyConfig
from coopd.delivery import choice, outbox
from coopd.delivery.outbox import Note, Outbox
from coopd.errors import CoopdError
from coopd.records import Retraction
from coopd.store.entries import Erasure, Signature, SourceFault
from coopd.store.retention import CHANGE_LOG_S
from tests.sinks.feeding import Listener, drain, feeding
from tests.store.scenes import camera, clip, crop, event, passage, save_file, visits


def test_a_live_event_is_sent_as_it_opens_and_as_it_closes(writer, state_dir):
    sink, stream = Listener(), writer.open_stream(camera(started_at=time.time()))
    with feeding(state_dir, sink) as driver:
        writer.apply(stream, [passage(1, open=True), event(1, 1, end_s=None)], 1.0)
        drain(driver)
        assert sink.heard() == [("opened", 1)]
        assert sink.messages[0].data.ended_at is None
        assert sink.sources[0].open_kinds == ["running"]
        writer.apply(stream, [event(1, 1, end_s=None, reasons=("new",)), event(1, 1)], 2.0)
    assert sink.heard() == [("opened", 1), ("closed", 1)]
    assert not any(message.late for message in sink.messages)


def test_it_starts_from_now_and_marks_old_footage_late(writer, state_dir):
    save_file(writer, clip("before"), visits(1))
    with feeding(state_dir, sink := Listener()):
        save_file(writer, clip("after"), visits(1))
    assert sink.heard() == [("opened", 2), ("closed", 2)]
    assert all(message.late for message in sink.messages)


def test_what_came_while_it_was_stopped_is_sent_once_it_runs(writer, state_dir):
    with feeding(state_dir, Listener()):
        save_file(writer, clip("first"), visits(1))
    save_file(writer, clip("second"), visits(1))
    with feeding(state_dir, sink := Listener()):
        pass
    assert sink.heard() == [("opened", 2), ("closed", 2)]


def test_a_backlog_larger_than_the_outbox_arrives_whole(writer, state_dir, monkeypatch):
    monkeypatch.setattr(outbox, "CAPACITY", 10)
    with feeding(state_dir, sink := Listener()):
        save_file(writer, clip(), visits(600))
    assert sink.heard() == [(step, n) for n in range(1, 601) for step in ("opened", "closed")]


def test_filters_apply_to_retractions_and_shots_too(writer, state_dir):
    sink = Listener(kinds=["person_down"], sources=["gate"])
    with feeding(state_dir, sink) as driver:
        for source in "gate", "yard":
            stream = writer.open_stream(camera(source))
            events = event(1, 1), event(2, 1, kind="person_down")
            writer.apply(stream, [passage(1, open=True), crop(1, b""), *events], 2.0)
            drain(driver)
            writer.apply(stream, [Retraction(1), Retraction(2)], 3.0)
    assert sink.heard() == [("opened", 2), ("closed", 2), ("retracted", 2)]


def test_a_cooldown_spares_person_down_and_health_and_outlasts_a_restart(writer, state_dir):
    sink, stream = Listener(cooldown_s=60.0), writer.open_stream(camera())
    writer.apply(stream, [passage(1, open=True)], 0.0)
    for number, start_s in enumerate([0.0, 30.0, 61.0]):
        with feeding(state_dir, sink):
            for offset, kind in enumerate(["running", "person_down"], 1):
                opened = event(2 * number + offset, 1, start_s, None, kind)
                writer.apply(stream, [opened], start_s)
            writer.open_fault(SourceFault("gate", "source_offline"))
            writer.close_fault("gate", "source_offline")
    with feeding(state_dir, sink):
        writer.close_stream(stream)
    for step in "opened", "closed":
        assert {n for heard, n in sink.heard() if heard == step} == {1, 2, 3, 5, 6, 7, 8, 9}


def test_an_event_that_opens_again_is_announced_again_under_new_ids(writer, state_dir):
    stream = writer.open_stream(camera())
    with feeding(state_dir, sink := Listener()) as driver:
        for end_s in None, 2.0, None, 9.0:
            writer.apply(stream, [passage(1, open=True), event(1, 1, end_s=end_s)], 9.0)
            drain(driver)
    assert sink.heard() == [("opened", 1), ("closed", 1)] * 2
    assert len({message.id for message in sink.messages}) == 4


def test_what_is_erased_during_an_outage_never_leaves(writer, state_dir):
    def unreachable(message):
        raise UnreachableError

    with feeding(state_dir, sink := Listener()) as driver:
        save_file(writer, clip(), visits(2))
        sink.send = unreachable
        with pytest.raises(UnreachableError):
            drain(driver)
        writer.erase(Erasure(passage=1))
        del sink.send
    assert sink.heard() == [("opened", 2), ("closed", 2)]


def test_erasing_an_open_event_withdraws_it(writer, state_dir):
    stream = writer.open_stream(camera())
    with feeding(state_dir, sink := Listener()) as driver:
        writer.apply(stream, [passage(1, open=True), event(1, 1, end_s=None)], 1.0)
        drain(driver)
        writer.erase(Erasure(passage=1))
    assert sink.heard() == [("opened", 1), ("retracted", 1)]


def test_memory_of_events_is_bounded_and_keeps_the_open_ones(writer, state_dir, monkeypatch):
    monkeypatch.setattr(choice, "MAX_REMEMBERED", 5)
    with feeding(state_dir, sink := Listener()):
        writer.open_fault(SourceFault("gate", "source_offline"))
        save_file(writer, clip(), visits(100))
        writer.close_fault("gate", "source_offline")
    assert [step for step, n in sink.heard() if n == 1] == ["opened", "closed"]
    assert (state_dir / "sinks/listener.json").stat().st_size < 500


def test_a_sink_that_outstays_the_log_says_so(box, writer, state_dir):
    with feeding(state_dir, Listener()):
        save_file(writer, clip("read"), visits(1))
    save_file(writer, clip("missed"), visits(1))
    box.wait(CHANGE_LOG_S + 1)
    save_file(writer, clip("new"), visits(1))
    writer.maintain(PrivacyConfig())
    with feeding(state_dir, sink := Listener()) as driver:
        assert driver.stats().missed
    assert sink.heard() == [("opened", 3), ("closed", 3)]


def test_damaged_progress_is_named_and_left_alone(writer, state_dir):
    (state_dir / "sinks").mkdir()
    (state_dir / "sinks/listener.json").write_text("{")
    with (
        pytest.raises(CoopdError, match=r"listener\.json is damaged"),
        feeding(state_dir, Listener()),
    ):
        pass


def _notes(subject):
    steps = enumerate(["event_opened", "event_closed"])
    return [Note(2 * subject + n, step, subject, "running", "gate") for n, step in steps]


@given(st.sets(st.integers(0, 9), max_size=9), st.integers(0, 3000))
def test_only_what_a_working_receiver_refuses_is_given_up(poison, broken_until_s):
    """A new event comes every ten minutes, and for a time the receiver refuses everything."""
    box, taken = Outbox([note for subject in range(10) for note in _notes(subject)]), []
    for now_s in range(0, 30_000, 60):
        if now_s % 600 == 0:
            box.notes += _notes(10 + now_s)
        while note := box.next(now_s):
            if now_s < broken_until_s or note.subject in poison:
                box.refuse(note, now_s)
            else:
                taken.append(note)
                box.deliver(note)
    assert not box.notes
    assert box.given_up == 2 * len(poison)
    for subject in set(range(10)) - poison:
        steps = [note.type for note in taken if note.subject == subject]
        assert steps == ["event_opened", "event_closed"]


def test_a_receiver_that_refuses_everything_for_a_month_loses_no_event():
    box = Outbox([*_notes(1), Note(9, "shot_ready", 1, "shot_ready", "gate")])
    for now_s in range(0, 30 * 86400, 600):
        while note := box.next(now_s):
            box.refuse(note, now_s)
    assert [note.type for note in box.notes] == ["event_opened", "event_closed"]


def test_an_urgent_event_is_repeated_until_someone_responds(writer, state_dir, monkeypatch):
    sink, stream = (
        Listener(reminders=2, pictures=True),
        writer.open_stream(camera(started_at=time.time())),
    )
    falls = [event(n, 1, end_s=None, kind="person_down") for n in (1, 2, 3)]

    def wait(driver):
        drain(driver)
        later = time.time() + 121
        monkeypatch.setattr(time, "time", lambda: later)

    with feeding(state_dir, sink) as driver:
        writer.apply(stream, [passage(1, open=True), *falls, event(4, 1, end_s=None)], 1.0)
        writer.mark_false_alarm(3, True, Signature("Ada"))
        wait(driver)
    with feeding(state_dir, sink) as driver:  # A restart forgets none.
        drain(driver)
        writer.acknowledge(1, Signature("Bob", "On my way"))
        for _ in range(3):
            wait(driver)
    then = [("marked", 3), ("reminder", 1), ("reminder", 2), ("acknowledged", 1), ("reminder", 2)]
    assert sink.heard()[4:] == then
    assert sink.messages[-2].data.acknowledged["note"] == "On my way"
    assert len({message.id for message in sink.messages}) == len(sink.messages)
    assert [bool(m.data.jpeg_base64) for m in sink.messages[3:6]] == [True, False, True]
    assert not sink.messages[-1].late
