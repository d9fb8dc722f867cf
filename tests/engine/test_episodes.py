import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coopd.api import EventRule
from coopd.engine.episodes import Episode, RuleReport
from coopd.numbering import Numbering

RULE = EventRule("kind", hold_s=1.0, release_s=0.5)
spells = st.lists(st.tuples(st.sampled_from([True, False, None]), st.integers(1, 30)), max_size=12)


def events(script, rule=RULE, fps=10):
    """The (start, end) of each event. The script is pairs of a report and its seconds."""
    episode = Episode(rule, 1, Numbering())
    reports = [holds for holds, seconds in script for _ in range(round(seconds * fps))]
    records = [episode.observe(RuleReport(i / fps, holds)) for i, holds in enumerate(reports)]
    final = {record.number: record for record in [*records, episode.close()] if record}
    return [(record.start_s, record.end_s) for record in final.values()]


def test_an_event_spans_the_whole_time_that_its_condition_held():
    assert events([(False, 1), (True, 3), (False, 2)]) == [(1.0, 3.9)]


def test_a_flicker_neither_opens_nor_splits_an_event():
    assert events([(True, 0.5), (False, 0.6)] * 9) == []
    assert events([(True, 2), (False, 0.3), (True, 2)]) == [(0.0, 4.2)]


def test_unknown_is_neither_true_nor_false():
    assert events([(True, 0.5), (None, 9)]) == []
    assert events([(True, 2), (None, 9), (True, 1)]) == [(0.0, 11.9)]
    assert events([(True, 0.7), (None, 1), (True, 0.7)]) == [(0.0, 2.3)]


def test_a_once_only_rule_does_not_fire_again():
    script = [(True, 2), (False, 2)] * 2
    assert len(events(script)) == 2
    assert len(events(script, EventRule("kind", 1.0, 0.5, once=True))) == 1


def test_a_condition_can_be_dated_back():
    episode = Episode(RULE, 1, Numbering())
    assert episode.observe(RuleReport(5.0, True, since_s=3.5)).start_s == 3.5


@given(spells)
def test_events_are_ordered_apart_and_long_enough(script):
    found = events([(holds, tenths / 10) for holds, tenths in script])
    assert all(end - start >= RULE.hold_s - 1e-6 for start, end in found)
    assert all(b[0] - a[1] >= RULE.release_s for a, b in itertools.pairwise(found))


@given(st.lists(st.tuples(st.booleans(), st.sampled_from([2, 3, 7])), max_size=8))
def test_the_frame_rate_moves_events_by_a_frame_at_most(script):
    slow, fast = events(script, fps=5), events(script, fps=25)
    assert len(slow) == len(fast)
    assert [*itertools.chain(*slow)] == pytest.approx([*itertools.chain(*fast)], abs=0.2)
