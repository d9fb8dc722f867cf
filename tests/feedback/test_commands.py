"""From a gate's log to `stats`, the report and a learnt score."""

import json
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

from coopd.engine.rows import rescored
from coopd.errors import CoopdError
from coopd.feedback.learning import try_refit
from coopd.store import score_file
from coopd.store.outcomes import Example
from coopd.store.writer import Writer
from tests.store.scenes import NOON, clip, files_holding, passage, rows, save_file, stored_passages

COUNT = 120


@pytest.fixture
def visitors(state_dir):
    """Those with a small face are stored as cooperative, though this gate refuses them."""
    rng = np.random.default_rng(0)
    starts, sizes = np.cumsum(rng.uniform(6, 40, COUNT)), rng.uniform(3, 4, COUNT)
    records = [
        passage(
            n + 1,
            start,
            start + 4,
            verdict="cooperative" if n % 6 else "non_cooperative",
            reasons=() if n % 6 else ("face_covered",),
            score=rng.uniform(50, 100) if n % 6 else 20.0,
            readings={
                "cooperation": {"predictors": {"size": size, "cooperative": float(n % 6 > 0)}}
            },
        )
        for n, (start, size) in enumerate(zip(starts.tolist(), sizes.tolist(), strict=True))
    ]
    with Writer(state_dir, "a test") as writer:
        save_file(writer, replace(clip(source="gate"), duration_s=starts[-1] + 5), records)
    return records


def is_let_in(record):
    size = record.readings["cooperation"]["predictors"]["size"]
    return record.verdict == "cooperative" and size > 3.3


@pytest.fixture
def log(tmp_path, visitors):
    def write(decide=is_let_in, ahead_s=0, door="Gate", extra=()):
        lines = [
            f"{datetime.fromtimestamp(NOON + each.end_s - 1 + ahead_s, UTC):%Y-%m-%d %H:%M:%S},"
            f"{door},{decide(each)},Jo Badge{each.number}"
            for each in visitors
        ]
        (tmp_path / "log.csv").write_text("\n".join(["time,source,accepted,name", *lines, *extra]))
        return tmp_path / "log.csv"

    return write


def test_outcomes_are_stored_and_names_are_not(coopd, log, visitors, state_dir):
    extra = ["2026-03-01 18:00:00,gate,true,", "2026-03-01 12:10:00,yard,true,", "soon,gate,true,"]
    file = log(ahead_s=3637, extra=extra)
    for _ in range(2):
        [done] = rows(coopd("feedback", "import", file, "--time-zone", "UTC", "--format", "json"))
    assert (done["matched"], done["passages"]) == (COUNT, COUNT)
    assert [each["line"] for each in done["unmatched_lines"]] == [122, 123, 124]
    assert done["clock_ahead_s"]["gate"] == pytest.approx(3637, abs=2)
    assert [row["accepted"] for row in stored_passages(state_dir)] == list(map(is_let_in, visitors))
    assert files_holding(state_dir, b"Badge") == []


def test_a_door_is_given_its_source(console, log):
    file = log(door="Main door")
    assert "no passages of Main door" in console("feedback", "import", file).stdout
    assert "Matched 120" in console("feedback", "import", file, "--source", "main door=gate").stdout


def test_stats_and_the_report_say_why_the_gate_refuses(console, log, visitors, tmp_path):
    assert "feedback import" in console("stats", "--by", "gate").stdout
    console("feedback", "import", log())
    found = rows(console("stats", "--by", "gate", "--format", "json"))
    small = sum(each.verdict == "cooperative" and not is_let_in(each) for each in visitors)
    assert {(row["reason"], row["cause"]): (row["refused"], row["passages"]) for row in found} == {
        (None, "recogniser"): (small, 100),
        ("face_covered", "person"): (20, 20),
    }
    assert "100% (20/20)" in console("stats").stdout
    console("report", "--output", tmp_path / "page.html")
    assert "Why the gate refuses people" in (tmp_path / "page.html").read_text()


def test_a_better_score_is_adopted_and_can_be_given_up(console, log, visitors, state_dir):
    console("feedback", "import", log())
    console("learn", "--dry-run")
    assert score_file.load(state_dir) is None
    trial = json.loads(console("learn", "--format", "json").stdout)
    assert trial["adopted"]
    assert trial["auc_before"] < 0.8 < 0.95 < trial["auc_after"]
    scores = [rescored(each, score_file.load(state_dir)).score for each in visitors]
    assert np.mean(np.equal(np.greater(scores, 50), list(map(is_let_in, visitors)))) > 0.9
    console("learn", "--reset")
    assert score_file.load(state_dir) is None


def test_a_gate_that_decides_at_random_seldom_teaches_anything():
    def trial(rng):
        draws = enumerate(rng.random((COUNT, 4)))
        return try_refit([Example(n, a, {"x": x, "y": y}, d < 0.7) for n, (a, x, y, d) in draws])

    assert sum(trial(np.random.default_rng(seed)).is_better for seed in range(40)) <= 2


def test_a_score_that_is_already_right_is_kept(console, log, state_dir):
    console("feedback", "import", log(lambda each: each.score > 70))
    assert "Not adopted" in console("learn").stdout
    assert score_file.load(state_dir) is None


def test_learning_needs_refusals(console, log):
    console("feedback", "import", log(lambda each: True))
    with pytest.raises(CoopdError, match="there are 120 and 0"):
        console("learn")


def test_outcomes_outlive_a_new_analysis_and_go_with_an_erasure(console, log, visitors, state_dir):
    console("feedback", "import", log())
    with Writer(state_dir, "a test") as writer:
        again = [replace(each, start_s=each.start_s + 0.3) for each in visitors]
        save_file(writer, replace(clip(source="gate"), duration_s=again[-1].end_s), again)
    assert [row["accepted"] for row in stored_passages(state_dir)] == list(map(is_let_in, visitors))
    console("erase", "--source", "gate", "--yes")
    assert rows(console("stats", "--by", "gate", "--format", "json")) == []
