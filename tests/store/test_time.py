"""Expiry, and a system date that cannot be trusted."""

from datetime import datetime

import pytest

from coopd.config.privacy import PrivacyConfig
from coopd.store import backups, follow, queries
from coopd.store.database import reading
from coopd.store.entries import SourceFault
from coopd.store.writer import Writer
from tests.store.scenes import (
    NOON,
    camera,
    clip,
    crop,
    event,
    files_holding,
    passage,
    save_file,
    stored,
    stored_passages,
    visits,
)

HOUR, DAY, YEAR = 3600, 86400, 365 * 86400
A_MONTH = PrivacyConfig(retention_days=30)


def length_s(row):
    start, end = (datetime.fromisoformat(row[key]) for key in ("started_at", "ended_at"))
    return (end - start).total_seconds()


def test_by_default_crops_expire_after_72_hours_and_events_never(box, writer, state_dir):
    save_file(writer, clip(), [*visits(1), crop(1, b"FACE" * 5000)])
    box.wait(71 * HOUR)
    writer.maintain(PrivacyConfig())
    assert files_holding(state_dir, b"FACE")
    box.wait(2 * HOUR)
    writer.maintain(PrivacyConfig())
    assert files_holding(state_dir, b"FACE") == []
    box.wait(YEAR)
    writer.maintain(PrivacyConfig())
    assert len(stored(state_dir)) == 1
    with reading(state_dir) as db:
        assert follow.changes_after(db, 0) == []


def test_retention_counts_from_storing_and_spares_what_is_open(box, writer, state_dir):
    writer.apply(writer.open_stream(camera()), [passage(1, open=True), event(1, 1, end_s=None)], 5)
    save_file(writer, clip(file="/videos/EXPIRES.mp4"), visits(3))
    backups.back_up(state_dir)
    box.wait(29 * DAY)
    save_file(writer, clip("old footage", started_at=NOON - YEAR), visits(1))
    recent_backup = backups.back_up(state_dir)
    writer.maintain(A_MONTH)
    assert len(stored(state_dir)) == 5
    box.wait(2 * DAY)
    writer.maintain(A_MONTH)
    assert [row["id"] for row in stored(state_dir)] == [5, 1]
    assert [row["id"] for row in stored_passages(state_dir)] == [5, 1]
    assert files_holding(state_dir, b"EXPIRES") == [recent_backup.name]


@pytest.mark.parametrize("step_s", [-HOUR, YEAR])
def test_a_step_of_the_date_keeps_order_and_durations_and_purges_nothing(
    box, writer, state_dir, step_s
):
    stream = writer.open_stream(camera())
    writer.open_fault(SourceFault("dock", "source_offline"))
    before = [passage(1, open=True), event(1, 1, 1, None), crop(1, b"FACE")]
    writer.apply(stream, before, 5, origin=NOON)
    box.wait(20)
    box.wall_s += step_s
    writer.apply(
        stream, [event(1, 1, 1, 9), event(2, 1, 10, 13), passage(1, 0, 15)], 20, NOON + step_s
    )
    writer.close_fault("dock", "source_offline")
    writer.maintain(A_MONTH)
    events = stored(state_dir, as_stored=True)
    assert [(row["start_s"], length_s(row)) for row in events] == [(None, 20), (1, 8), (10, 3)]
    assert datetime.fromisoformat(events[-1]["started_at"]).timestamp() == NOON + step_s + 10
    assert [length_s(row) for row in stored_passages(state_dir)] == [15]
    assert [shot.jpeg for shot in stored(state_dir, queries.best_shots)] == [b"FACE"]


@pytest.mark.parametrize("off_s", [YEAR, -50 * YEAR, 5 * DAY])
def test_a_reboot_under_any_date_purges_nothing(box, state_dir, off_s):
    with Writer(state_dir, "a test") as writer:
        save_file(writer, clip(), [*visits(1), crop(1, b"FACE")])
    box.reboot(off_s)
    with Writer(state_dir, "a test") as writer:
        writer.maintain(A_MONTH)
    assert len(stored(state_dir)) == 1
    assert len(stored(state_dir, queries.best_shots)) == 1
