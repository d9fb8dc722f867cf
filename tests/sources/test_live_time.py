"""A camera's clock and backlog, with made-up times of arrival."""

import time
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coopd.sources.camera import MAX_BACKLOG_S
from coopd.sources.mailbox import Mailbox
from coopd.sources.timeline import LiveTimeline


def steps(stamps_s, arrivals):
    timeline = LiveTimeline()
    return [b - a for a, b in pairwise(map(timeline.place, stamps_s, arrivals, strict=False))]


@pytest.mark.parametrize("unit", [0, 1 / 90, 1 / 2, 2, 90])
def test_stamps_that_are_stuck_or_in_the_wrong_unit_give_way_to_arrival(unit):
    arrivals = [n / 10 for n in range(200)]
    assert steps([each * unit for each in arrivals], arrivals)[65:] == pytest.approx([0.1] * 134)


@pytest.mark.parametrize("stall_s", [0.7, 4, 8])
def test_a_stall_and_its_burst_leave_true_stamps_in_force(stall_s):
    stamps = [n / 10 for n in range(300)]
    arrivals = [10 + stall_s if 10 <= each < 10 + stall_s else each for each in stamps]
    assert steps(stamps, arrivals) == pytest.approx([0.1] * 299)


@given(st.lists(st.tuples(st.none() | st.floats(-1e9, 1e9), st.floats(0, 5)), min_size=2))
def test_live_time_rises_and_never_runs_far_ahead_of_arrival(frames):
    arrivals = [sum(wait_s for _, wait_s in frames[: n + 1]) for n in range(len(frames))]
    found = steps([stamp for stamp, _ in frames], arrivals)
    assert min(found) > 0
    assert sum(found) < 2 * arrivals[-1] + 6


def taken(packets):
    """Each is its age, and whether it is a key frame."""
    mailbox, now = Mailbox(600, lambda each: each[1], MAX_BACKLOG_S), time.monotonic()
    for packet in packets:
        mailbox.put(now - packet[0], packet)
    mailbox.close()
    return [packet for _, packet in iter(lambda: mailbox.take(0), None)]


def test_a_short_backlog_is_decoded_unless_a_key_frame_lets_it_be_skipped():
    backlog = [(3, False), (2, False), (1, False)]
    assert taken(backlog) == backlog
    assert taken([*backlog, (0.9, True), (0.8, False)]) == [(0.9, True), (0.8, False)]


def test_a_long_backlog_is_given_up_until_the_next_key_frame():
    assert taken([(30, False), (3, False), (2, False), (1, True)]) == [(1, True)]
