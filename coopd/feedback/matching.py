"""Matches a gate's attempts to passages, though its clock may be off.

The clock's error is found by cross-correlating the two series of times, and is accepted by its
Bayes factor. The attempts are then shared out by minimum-cost bipartite matching.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, signal, sparse, special

from coopd.store.outcomes import Stay

Array = NDArray[np.float64]

NEAR_S, FAR_S = 120.0, 26 * 3600.0
"""The clock is sought near where it last was, then as far off as a wrong time zone can put it."""
ZONE_STEP_S = 1800.0
BIN_S = 0.25
JITTER_S = 0.7
"""The spread of a gate's delay, with the rounding of its times to the second."""
SLACK_S = 2.0
"""A gate may decide this long before or after the camera has the person in view."""
STRAY_SHARE = 0.1
"""Of attempts, those that the camera did not see."""
RETRY_COST = 1.5
"""In nats: a second attempt of one passage, against a first of another."""
LOCAL_S = 120.0
"""The window for the background rate of passages, so that a rush hour is no evidence of a match."""
SURE_LOG_ODDS = 1.0
STRETCH_S, STRETCH_ATTEMPTS = 6 * 3600.0, 30
"""Clocks drift and are reset, so each stretch of this length and size has an offset of its own."""

ANCHORS: tuple[Callable[[Stay], float], ...] = (
    lambda stay: stay.end if stay.shot is None else stay.shot,
    lambda stay: stay.end,
    lambda stay: (stay.start + stay.end) / 2,
    lambda stay: stay.start,
)
"""Where in a passage a gate may usually decide. The one that fits best is taken."""


@dataclass(frozen=True)
class Alignment:
    """How the gate's times relate to the passages'."""

    offset_s: float
    """How far the gate's clock is ahead of the footage's."""
    anchor: Callable[[Stay], float]


def stretches(moments: Sequence[float]) -> Iterator[slice]:
    """Cut sorted moments into parts that are each long enough to find the clock by."""
    start = 0
    for index, moment in enumerate(moments):
        elapsed_s = moment - moments[start]
        enough = min(index - start, len(moments) - index) >= STRETCH_ATTEMPTS
        if elapsed_s > (STRETCH_S if enough else 2 * FAR_S):
            yield slice(start, index)
            start = index
    yield slice(start, len(moments))


def align(
    moments: Array, stays: Sequence[Stay], expected_s: float, *, search: bool = True
) -> Alignment | None:
    """The offset that explains the attempts, or `None` if none stands out from chance."""
    if not search:
        fits = [_log_ratios(moments, stays, each, expected_s, 0)[1][0] for each in ANCHORS]
        return Alignment(expected_s, ANCHORS[int(np.argmax(fits))])
    for reach_s in (NEAR_S, FAR_S):
        tries = [_log_ratios(moments, stays, each, expected_s, reach_s) for each in ANCHORS]
        offsets_s = tries[0][0]
        odds = np.array([ratios for _, ratios in tries]) + _log_prior(offsets_s - expected_s)
        anchor, best = np.unravel_index(odds.argmax(), odds.shape)
        length_s = float(np.median([stay.end - stay.start for stay in stays] or [0]))
        near = np.abs(offsets_s - offsets_s[best]) < length_s + SLACK_S
        ours, rivals = (special.logsumexp(odds[:, each]) for each in (near, ~near))
        evidence = ours - np.logaddexp(rivals, math.log(len(ANCHORS)))
        # A narrow search must not settle for a coincidence that a wide one would better.
        if evidence > SURE_LOG_ODDS + (reach_s == NEAR_S) * len(moments) / 2:
            return Alignment(float(offsets_s[best]), ANCHORS[anchor])
    return None


def assign(moments: Array, stays: Sequence[Stay], alignment: Alignment) -> list[Stay | None]:
    """The passage of each of the sorted attempts, or `None` where nobody was in view.

    A passage gets a second attempt only if no other passage fits that about as well.
    """
    times = moments - alignment.offset_s
    rows, columns, costs = list[int](), list[int](), list[float]()
    for column, stay in enumerate(stays):
        first, last = np.searchsorted(times, [stay.start - SLACK_S, stay.end + SLACK_S])
        rows += range(first, last)
        columns += [column] * (last - first)
        costs += list(1 - np.log(_density(times[first:last], stay, alignment.anchor)))
    # Each attempt has a spare column, which stands for a retry of the passage that fits it best.
    retries = dict.fromkeys(range(len(times)), (1.0, -1))
    for cost, row, column in sorted(zip(costs, rows, columns, strict=True), reverse=True):
        retries[row] = cost + RETRY_COST, column
    rows += retries
    columns += [len(stays) + row for row in retries]
    costs += [cost for cost, _ in retries.values()]
    _, chosen = sparse.csgraph.min_weight_full_bipartite_matching(
        sparse.csr_array((costs, (rows, columns)))
    )
    picks = (c if c < len(stays) else retries[row][1] for row, c in enumerate(chosen.tolist()))
    return [stays[pick] if pick >= 0 else None for pick in picks]


def _density(times: Array, stay: Stay, anchor: Callable[[Stay], float]) -> Array:
    """The probability density of a passage's attempt: a peak at its anchor, on a flat floor."""
    bell = np.exp(-(((times - anchor(stay)) / JITTER_S) ** 2) / 2) / (JITTER_S * math.tau**0.5)
    return np.asarray(0.6 * bell + 0.4 / (stay.end - stay.start + 2 * SLACK_S))


def _log_ratios(
    moments: Array,
    stays: Sequence[Stay],
    anchor: Callable[[Stay], float],
    expected_s: float,
    reach_s: float,
) -> tuple[Array, Array]:
    """Offsets about the expected one, and for each the log likelihood ratio against chance."""
    attempts = np.bincount(np.round((moments - moments[0]) / BIN_S).astype(int))
    reach = round(reach_s / BIN_S)
    grid = moments[0] - expected_s + BIN_S * np.arange(-reach, len(attempts) + reach)
    rate = np.zeros(len(grid))
    for stay in stays:
        first, last = np.searchsorted(grid, [stay.start - SLACK_S, stay.end + SLACK_S])
        if first < last:
            rate[first:last] += _density(grid[first:last], stay, anchor)
    usual = np.maximum(ndimage.uniform_filter1d(rate, round(LOCAL_S / BIN_S)), 1 / LOCAL_S)
    gains = np.log(STRAY_SHARE + (1 - STRAY_SHARE) * rate / usual)
    ratios = signal.correlate(gains, attempts, mode="valid")
    return expected_s - BIN_S * np.arange(-reach, reach + 1), np.asarray(ratios)


def _log_prior(errors_s: Array) -> Array:
    """A clock is usually right, often minutes off, and sometimes in another time zone."""

    def cauchy(values_s: Array, scale_s: float) -> Array:
        return BIN_S / (math.pi * scale_s * (1 + (values_s / scale_s) ** 2))

    from_zone_s = (errors_s + ZONE_STEP_S / 2) % ZONE_STEP_S - ZONE_STEP_S / 2
    zoned = cauchy(from_zone_s, NEAR_S / 4) * ZONE_STEP_S / (2 * FAR_S)
    return np.asarray(
        np.log(0.5 * cauchy(errors_s, 1) + 0.3 * cauchy(errors_s, NEAR_S) + zoned / 5)
    )
