"""Links in the store, and the commands that show and erase a journey."""

import pytest

from coopd.records import Link, ShotRecord
from tests.store.scenes import NOON, camera, event, passage, rows, stored, stored_passages


def shot(score):
    return ShotRecord(1.0, (1.0, 2.0, 3.0, 4.0), score)


@pytest.fixture
def gate(writer):
    """Passage 1 gives no face at the gate, 2 is a stranger, and 3 is the first in the lobby."""
    gate, lobby = writer.open_stream(camera()), writer.open_stream(camera("lobby", NOON + 20))
    turned = passage(1, verdict="non_cooperative", best_shot=shot(80))
    writer.apply(gate, [turned, event(1, 1), passage(2, verdict="not_assessable")], 5)
    writer.apply(lobby, [passage(1, open=True, verdict="cooperative", best_shot=shot(60))], 5)
    writer.link([Link(3, 1, 0.934)])
    return lobby


def persons(state_dir):
    return [(row["person"], row["link_confidence"]) for row in stored_passages(state_dir)]


def test_a_link_outlasts_the_passages_updates_and_can_be_taken_back(writer, gate, state_dir):
    writer.apply(gate, [passage(1, 0, 9)], 9)
    writer.link([Link(2, 77, 0.9), Link(78, 2, 0.9)])
    assert persons(state_dir) == [(1, None), (2, None), (1, 0.93)]
    writer.link([Link(3)])
    assert persons(state_dir) == [(1, None), (2, None), (4, None)]


def test_a_journey_is_as_good_as_its_best_camera(gate, console):
    first, _ = rows(console("passages", "--person", 1, "--format", "json"))
    journey = first["journey"]
    assert (journey["sources"], journey["verdict"]) == (["gate", "lobby"], "cooperative")
    assert journey["best_shot"]["passage"] == 3
    table = console("passages", "--person", 1).stdout
    assert all(text in table for text in ("gate > lobby", "93%", "passage 3"))
    assert rows(console("stats", "--by", "rescue", "--format", "json")) == [
        {"source": "gate", "rescued_by": "lobby", "journeys": 1}
    ]
    assert not rows(console("stats", "--by", "rescue", "--source", "lobby", "--format", "json"))


def test_erasing_a_person_shows_the_journey_and_takes_all_of_it(writer, gate, console, state_dir):
    writer.close()
    shown = console("erase", "--person", 1, "--dry-run").stdout
    assert shown.index("lobby") < shown.index("Would erase 2 passages, 1 event")
    assert "lobby" not in console("erase", "--person", 1, "--source", "gate", "--dry-run").stdout
    console("erase", "--person", 1)
    assert (persons(state_dir), stored(state_dir)) == ([(2, None)], [])
