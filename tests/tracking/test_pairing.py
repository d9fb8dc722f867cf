import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import linear_sum_assignment

from coopd.tracking.pairing import cheapest_pairs

shapes = st.tuples(st.integers(0, 7), st.integers(0, 7))


@given(arrays(float, shapes, elements=st.floats(-5, 10)), st.floats(-1, 6))
def test_pairs_save_as_much_as_scipys(costs, limit):
    pairs = cheapest_pairs(costs.tolist(), limit)
    savings = np.maximum(limit - costs, 0)
    best = savings[linear_sum_assignment(savings, maximize=True)].sum()
    assert sum(savings[pair] for pair in pairs) == pytest.approx(best, abs=1e-6)
    assert all(costs[pair] < limit for pair in pairs)
    assert all(len(set(side)) == len(pairs) for side in zip(*pairs, strict=True))
