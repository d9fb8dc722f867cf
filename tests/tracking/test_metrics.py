"""The benchmark's own scorer, on cases that can be worked out on paper."""

import pytest

from coopd.api import Box
from testbed.tracking_metrics import count, pooled

LEFT, RIGHT = Box(0, 0, 10, 20), Box(50, 0, 60, 20)
TRUTH = {frame: {1: LEFT, 2: RIGHT} for frame in range(1, 11)}


def test_the_truth_itself_is_perfect():
    counts = count(TRUTH, TRUTH)
    assert (counts.idf1, counts.hota, counts.switches) == (100, 100, 0)


def test_a_swap_halfway():
    swapped = {f: {7: LEFT, 8: RIGHT} if f <= 5 else {8: LEFT, 7: RIGHT} for f in TRUTH}
    counts = count(TRUTH, swapped)
    assert (counts.idf1, counts.switches) == (50, 2)
    assert counts.hota == pytest.approx(100 / 3**0.5)
    assert pooled([counts, count(TRUTH, TRUTH)]).idf1 == 75


def test_someone_who_is_never_found():
    counts = count(TRUTH, {frame: {1: LEFT} for frame in TRUTH})
    assert (counts.idf1, counts.hota) == pytest.approx((200 / 3, 100 / 2**0.5))
