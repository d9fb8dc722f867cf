"""The doctor's checks of free disk space and of the clock."""

import ctypes
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from coopd.config.schema import Config
from coopd.errors import CoopdError
from coopd.service.doctor.finding import Finding
from coopd.store.clock import Clock
from coopd.store.database import DATABASE, exists, reading
from coopd.store.dates import iso

MB = 1_000_000
FULL_BYTES = 50 * MB
"""A few times the database's journal."""
LOW_BYTES = 1000 * MB
"""What the next release's environment takes."""
MAX_STEP_BACK_S = 300.0
"""More than time synchronisation corrects in a clock that keeps time."""
TIME_ERROR = 5
TIMEX_BYTES = 256
"""Room for `struct timex`. All zeros asks adjtimex(2) to change nothing."""


def disk(config: Config) -> Iterator[Finding]:
    """Check the free space for the state folder and for each watched folder."""
    state_dir = config.places.state_dir
    existing = next(folder for folder in (state_dir, *state_dir.parents) if folder.exists())
    file = state_dir / DATABASE
    stored_bytes = file.stat().st_size if exists(file) else 0
    yield judge_space(state_dir, shutil.disk_usage(existing).free, stored_bytes)
    for source in config.sources.values():
        if source.folder and source.folder.is_dir():
            free_bytes = shutil.disk_usage(source.folder).free
            if free_bytes < LOW_BYTES:
                detail = f"{free_bytes // MB:,} MB free; coopd never deletes videos, so clear some"
                yield Finding("warning", str(source.folder), detail)


def judge_space(state_dir: Path, free_bytes: int, stored_bytes: int) -> Finding:
    """Judge the state folder's free space. It should hold a backup and another release."""
    subject, free = str(state_dir), f"{free_bytes // MB:,} MB free"
    if free_bytes < FULL_BYTES:
        return Finding("failure", subject, f"{free}; make room, or results cannot be stored")
    if free_bytes < LOW_BYTES + stored_bytes:
        return Finding("warning", subject, f"{free}, too little for a backup and an upgrade")
    return Finding("ok", subject, f"{free}; the database takes {stored_bytes / MB:,.1f} MB")


def clock(config: Config) -> Iterator[Finding]:
    """Check that the clock is synchronised, and has not gone back."""
    last_seen_s = Path(__file__).stat().st_mtime
    with suppress(CoopdError), reading(config.places.state_dir) as db:  # `database` reports errors.
        last_seen_s = max(last_seen_s, Clock.load(db).wall_s)
    state = ctypes.CDLL(None).adjtimex(ctypes.create_string_buffer(TIMEX_BYTES))
    yield judge_clock(time.time(), last_seen_s, is_synchronised=0 <= state < TIME_ERROR)


def judge_clock(now_s: float, last_seen_s: float, *, is_synchronised: bool) -> Finding:
    """Judge the clock. `last_seen_s` is when coopd was last installed or stored something."""
    now, last_seen = (iso(round(each) * 1000) for each in (now_s, last_seen_s))
    if is_synchronised:
        return Finding("ok", now, "synchronised")
    fix = "set it, or install systemd-timesyncd and run `timedatectl set-ntp true`"
    if now_s < last_seen_s - MAX_STEP_BACK_S:
        return Finding("failure", now, f"the date has gone back from {last_seen}; {fix}")
    return Finding("warning", now, f"not synchronised, so events' times may drift; {fix}")
