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
class Evidence:
    """Symmetric tables, with a row and a column for each passage."""

    looks: Array
    """Log odds, with the prior. Groups average them, as one jacket is the same evidence twice."""
    weights: Array
    """What each of those counts for."""
    places: Array
    """Log odds, which groups add up."""
    apart: Array
    """Above 0 for those that cannot be one person."""


def joins(
    evidence: Evidence, groups: Sequence[Sequence[int]], least_confidence: float
) -> Iterator[tuple[list[int], list[int], float]]:
    """Each two groups that are joined, with the probability that they are one person."""
    members = [list(group) for group in groups]
    within = np.zeros((len(members), len(evidence.apart)))
    for row, group in zip(within, members, strict=True):
        row[group] = 1
    e = evidence
    tables = within @ np.array([e.looks * e.weights, e.weights, e.places, e.apart]) @ within.T
    looks, weights, places, conflicts = tables
    np.fill_diagonal(conflicts, 1)
    while True:
        log_odds = np.minimum(looks / weights.clip(1e-9) + places, MAX_LOG_ODDS)
        odds = np.exp(log_odds) * (conflicts == 0) * (weights > 0)
        # A pair's rivals: those whom either might be instead, and who cannot be the other.
        rivals = odds @ (conflicts - np.eye(len(members)) * conflicts > 0)
        chances = odds / (1 + odds + rivals + rivals.T)
        sure = np.where(chances >= least_confidence, odds, 0)
        if not sure.any():
            return
        kept, gone = divmod(int(sure.argmax()), len(members))
        yield members[kept], members[gone], float(chances[kept, gone])
        members[kept] = members[kept] + members[gone]
        tables[:, kept] += tables[:, gone]
        tables[:, :, kept] += tables[:, :, gone]
        tables[:, gone] = tables[:, :, gone] = 0
