"""Attempts find their passages, whatever the gate's clock says."""

import numpy as np
import pytest

from coopd.feedback import matching
from coopd.store.outcomes import Stay

NOON = 1_772_366_400.0


def traffic(seed, count, every_s):
    """People who stay for 3 to 8 s, and give their best shot about a second before leaving."""
    rng = np.random.default_rng(seed)
    ends = NOON + np.cumsum(1.5 + rng.exponential(every_s, count))
    return [
        Stay(n, end - rng.uniform(3, 8), end, end - rng.uniform(0.5, 1.5))
        for n, end in enumerate(ends)
    ]


def matched(moments, stays):
    moments = np.asarray(moments)
    alignment = matching.align(moments, stays, 0.0)
    found = matching.assign(moments, stays, alignment)
    return alignment.offset_s, [stay and stay.passage for stay in found]


@pytest.mark.parametrize("ahead_s", [0, -7, 95, 3600 + 41, -9 * 3600])
@pytest.mark.parametrize(("count", "every_s"), [(12, 1), (12, 60), (300, 1), (300, 60)])
def test_the_clock_is_found_in_a_queue_and_at_a_quiet_door(ahead_s, count, every_s):
    stays = traffic(count, count, every_s)
    offset_s, passages = matched([round(stay.shot + ahead_s) for stay in stays], stays)
    assert offset_s == pytest.approx(ahead_s, abs=1.6)
    assert np.mean(np.equal(passages, range(count))) >= 0.97


def test_a_gate_may_decide_at_any_moment_of_a_passage():
    stays, rng = traffic(1, 40, 60), np.random.default_rng(0)
    _, passages = matched(sorted(rng.uniform(s.start, s.end) + 300 for s in stays), stays)
    assert np.mean(np.equal(passages, range(40))) >= 0.9


def test_retries_share_a_passage_and_strays_get_none():
    stays = [Stay(n, NOON + at, NOON + at + 6, NOON + at + 4) for n, at in enumerate([0, 50, 130])]
    assert matched(NOON + np.array([3, 5, 54, 90, 134]), stays)[1] == [0, 0, 1, None, 2]


@pytest.mark.parametrize("seed", range(5))
def test_the_log_of_another_door_fits_at_no_offset(seed):
    moments = np.array([stay.shot for stay in traffic(100 + seed, 60, 20)])
    assert matching.align(moments, traffic(seed, 1000, 20), 0.0) is None
