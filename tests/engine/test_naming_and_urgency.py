"""What a rule can say of itself and of other passages, all the way into the store."""

from dataclasses import dataclass

import numpy as np
import pytest

from coopd.api import Analyzer, Box, EventRule, Frame, Settings, View
from coopd.engine.analysis import Analysis
from coopd.engine.passage import _warn_of_lost_state
from coopd.engine.plan import PlannedAnalyzer
from coopd.store import queries, urgency
from coopd.store.database import reading
from coopd.store.writer import Writer
from coopd.tracking.results import Sighting, TrackedFrame
from tests.store.scenes import camera, clip, save_file, stored


@dataclass
class Forgetful:
    frames: int = 0


class Following(Analyzer[Settings]):
    """Passage 1 names passage 3 as soon as it appears, and never again."""

    name = "following"
    rule = EventRule("following", urgent=True)

    def analyze(self, scene):
        passages = {person.passage.number: person.passage for person in scene.people}
        for passage in passages.values():
            passage.state(Forgetful).frames += 1
        is_new = 3 in passages and passages[3].start_s == scene.frame.time_s
        passages[1].report(self.rule, is_new, details={"of": passages[3]} if is_new else {})


def records(merges):
    shown = [(1, 2), (1, 3), (1, 3), (1, 2 if merges else 3)]
    frames = (
        TrackedFrame(
            Frame.of(np.zeros((90, 90, 3), np.uint8), index, index / 10),
            tuple(Sighting(n, n, Box(20 * n, 10, 20 * n + 15, 60)) for n in numbers),
            merged=((3, 2),) if merges and index == 3 else (),
        )
        for index, numbers in enumerate(shown)
    )
    return list(Analysis([PlannedAnalyzer(Following, Settings())], {}, View()).run(frames))


@pytest.mark.parametrize("live", [False, True], ids=["file", "camera"])
@pytest.mark.parametrize(("merges", "named_from_s"), [(False, 0.1), (True, 0.0)])
def test_an_event_holds_the_id_of_the_passage_that_it_names(state_dir, live, merges, named_from_s):
    with Writer(state_dir, "a test") as writer:
        for _ in range(10):  # So that no id is also a number.
            writer.ids.take("passage")
        if live:
            writer.apply(writer.open_stream(camera()), records(merges), 1.0)
        else:
            save_file(writer, clip(), records(merges))
    [event] = stored(state_dir)
    [named] = stored(state_dir, queries.passages, passage=event["details"]["of"])
    assert named["id"] != event["passage"]
    assert named["start_s"] == named_from_s
    with reading(state_dir) as db:
        assert urgency.kinds(db) == {"following", "person_down"}


def test_state_that_a_merge_drops_is_named_in_the_log(caplog):
    _warn_of_lost_state.cache_clear()
    records(merges=True)
    assert "Forgetful is lost; give it an absorb(later)" in caplog.text
