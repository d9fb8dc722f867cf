"""Builds a passage's row from its analyzers' summaries."""

import typing
from dataclasses import replace

from coopd.api import Summary
from coopd.api.readings import GaitClass, Verdict
from coopd.engine import payloads
from coopd.records import MAX_READINGS_BYTES, PassageRecord
from coopd.scoring import ScoreModel, predictors_in

MAX_REASONS_BYTES = 300
REFRESH_S = 30.0
"""An open passage whose judgement does not change is stored again this often."""


def with_summary(row: PassageRecord, name: str, summary: Summary) -> PassageRecord:
    """The row with one analyzer's part filled in. Raises if that part cannot be stored."""
    for value, allowed in (summary.verdict, Verdict), (summary.gait, GaitClass):
        if value not in (None, *typing.get_args(allowed)):
            raise ValueError(f"{value!r} is not one of {typing.get_args(allowed)}")
    if summary.readings:
        readings = {**row.readings, name: dict(summary.readings)}
        row = replace(row, readings=payloads.plain(readings, "readings", MAX_READINGS_BYTES))
    if summary.crossings is not None:
        row = replace(
            row, crossings=(*(row.crossings or ()), *payloads.crossings(summary.crossings))
        )
    reasons = list(dict.fromkeys((*row.reasons, *map(str, summary.reasons))))
    return replace(
        row,
        verdict=summary.verdict or row.verdict,
        score=row.score if summary.score is None else _rounded(summary.score, 1),
        reasons=tuple(payloads.plain(reasons, "reasons", MAX_REASONS_BYTES)),
        gait=summary.gait or row.gait,
        speed_mps=row.speed_mps if summary.speed_mps is None else _rounded(summary.speed_mps, 2),
        best_shot=payloads.shot_record(summary.best_shot) if summary.best_shot else row.best_shot,
    )


def rescored(row: PassageRecord, model: ScoreModel | None) -> PassageRecord:
    """The row with the score that the site has learnt from its gate, if it has."""
    if model is None or not (predictors := predictors_in(row.readings)):
        return row
    return replace(row, score=_rounded(100 * model.chance(predictors), 1))


def is_news(stored: PassageRecord | None, row: PassageRecord) -> bool:
    """Whether the row differs from the stored one enough to be worth a write."""
    return (
        stored is None
        or not row.open
        or (row.verdict, row.person, row.start_s) != (stored.verdict, stored.person, stored.start_s)
        or (row.best_shot is None) != (stored.best_shot is None)
        or row.crossings != stored.crossings
        or row.end_s - stored.end_s >= REFRESH_S
    )


def _rounded(value: float, digits: int) -> float:
    # By way of an integer, which refuses NaN and infinity.
    return round(value * 10.0**digits) / 10.0**digits
