"""Groups passages into people, by constrained agglomerative clustering.

The likeliest two groups are joined first, if no rival is nearly as likely.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

MAX_LOG_ODDS = 50.0


@dataclass(frozen=True)
class PairEvidence:
    """The evidence on each pair of passages: symmetric tables, with a row and a column for each."""

    looks: Array
    """Log odds by appearance and time, with the prior. Groups average these correlated cues."""
    weights: Array
    """What each of those counts for."""
    places: Array
    """Log odds by position, which groups add up."""
    apart: Array
    """Above 0 for those that cannot be one person."""


def joins(
    evidence: PairEvidence, groups: Sequence[Sequence[int]], least_confidence: float
) -> Iterator[tuple[list[int], list[int], float]]:
    """Yield each two groups as they are joined, with the probability that they are one person."""
    members = [list(group) for group in groups]
    within = np.zeros((len(members), len(evidence.apart)))
    for row, group in zip(within, members, strict=True):
        row[group] = 1
    e = evidence
    tables = within @ np.array([e.looks * e.weights, e.weights, e.places, e.apart]) @ within.T
    looks, weights, places, conflicts = tables

    def odds_of(rows: int | slice) -> Array:
        log_odds = np.minimum(looks[rows] / weights[rows].clip(1e-9) + places[rows], MAX_LOG_ODDS)
        return np.asarray(np.exp(log_odds) * (conflicts[rows] == 0) * (weights[rows] > 0))

    odds = odds_of(slice(None))
    np.fill_diagonal(odds, 0)
    np.fill_diagonal(conflicts, 0)
    while pair := _likeliest(odds, conflicts, least_confidence):
        kept, gone, confidence = pair
        yield members[kept], members[gone], confidence
        members[kept] = members[kept] + members[gone]
        tables[:, kept] += tables[:, gone]
        tables[:, :, kept] += tables[:, :, gone]
        tables[:, gone] = tables[:, :, gone] = 0
        odds[kept] = odds[:, kept] = odds_of(kept)
        odds[gone] = odds[:, gone] = odds[kept, kept] = 0


def _likeliest(
    odds: Array, conflicts: Array, least_confidence: float
) -> tuple[int, int, float] | None:
    """The likeliest pair that is sure enough. A rival of one is whoever cannot be the other."""
    ones, others = np.nonzero(odds >= least_confidence / (1 - least_confidence))
    for index in np.argsort(-odds[ones, others], kind="stable"):
        one, other = int(ones[index]), int(others[index])
        rivals = odds[one] @ (conflicts[other] > 0) + odds[other] @ (conflicts[one] > 0)
        if (confidence := odds[one, other] / (1 + odds[one, other] + rivals)) >= least_confidence:
            return one, other, float(confidence)
    return None
