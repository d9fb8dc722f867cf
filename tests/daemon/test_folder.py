"""The watched folder, through the real daemon."""

import json
import os
import random
import shutil
import signal
import sqlite3
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import av
import numpy as np
import pytest

from coopd.daemon.ipc.control import writing
from coopd.store.entries import FileEntry
from testbed.rig import Daemon, excerpt, write_clip


def story(rows):
    """Events without what differs from run to run."""
    keys = "kind", "start_s", "end_s", "reasons"
    return sorted((Path(row["file"]).name, *(row[key] for key in keys)) for row in rows)


def of_file(daemon, name):
    return [event[1:] for event in story(daemon.events("out_of_zone")) if event[0] == name]


def test_each_content_is_analysed_once_whatever_happens_to_its_name(daemon, inbox, clip, street):
    daemon.start().source("inbox", "idle")
    for temporary in ".a.mp4.Xy12Zq", "a.mp4.crdownload", "a.part.mp4":
        shutil.copy(clip, inbox / temporary)
    time.sleep(1)
    (inbox / ".a.mp4.Xy12Zq").rename(inbox / "a.mp4")
    assert list(daemon.finished("a.mp4")) == ["a.mp4"]
    first = daemon.events()
    assert first
    assert {event["kind"] for event in first} == {"out_of_zone"}

    (inbox / "a.mp4").rename(inbox / "renamed.mp4")
    assert list(daemon.finished("renamed.mp4")) == ["renamed.mp4"]
    shutil.copy(clip, inbox / "twice.mp4")
    daemon.finished("twice.mp4")
    assert daemon.events() == [event | {"file": str(inbox / "renamed.mp4")} for event in first]

    write_clip(inbox / "twice.mp4", [picture[:, ::-1] for picture in street[:21]])
    daemon.until(lambda: of_file(daemon, "twice.mp4"))
    assert len(of_file(daemon, "renamed.mp4")) == len(first)
    assert daemon.stop() == 0


@pytest.mark.slow
def test_a_file_that_moves_as_its_successor_comes_is_joined_to_it(daemon, watched, inbox, street):
    watched["sources"]["inbox"]["name_pattern"] = "%s"
    daemon.configure(watched)
    first = write_clip(inbox / "1772366400.mp4", street[:21])
    daemon.start().finished(first.name)
    daemon.stop()
    (inbox / "kept").mkdir()
    first.rename(inbox / "kept" / first.name)
    daemon.start().finished(write_clip(inbox / "1772366403.mp4", street[21:]).name)
    assert sum(each["end_s"] - each["start_s"] > 5 for each in daemon.passages()) >= 2


def test_bad_files_fail_with_their_cause_and_the_next_one_runs(daemon, inbox, street, clip, coopd):
    whole = clip.read_bytes()
    (inbox / "empty.mp4").touch()
    (inbox / "cut.mp4").write_bytes(whole[: len(whole) // 2])
    (inbox / "text.avi").write_text("not a video\n" * 100)
    (inbox / "list.mp4").write_text(f"ffconcat version 1.0\nfile '{clip}'\n")
    (inbox / "link.mp4").symlink_to(clip)
    (inbox / "notes.txt").write_text("skipped")
    os.mkfifo(inbox / "pipe.mp4")
    with av.open(str(inbox / "sound.mkv"), "w") as out:
        stream = out.add_stream("pcm_s16le", rate=8000, layout="mono")
        samples = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.int16), layout="mono")
        samples.sample_rate = 8000
        out.mux(stream.encode(samples))
    odd = os.fsdecode("[bold]é 1\n".encode() + b"\xff.MOV")
    write_clip(inbox.parent / "odd.mov", street[:14]).rename(inbox / odd)
    causes = {
        "empty.mp4": "empty",
        "cut.mp4": "cut short",
        "text.avi": "not a video",
        "list.mp4": "playlist",
        "link.mp4": "a link out of",
        "pipe.mp4": "not a regular file",
        "sound.mkv": "no video track",
    }

    files = daemon.start().finished(*causes, odd)
    assert files.keys() == {*causes, odd}
    for name, cause in causes.items():
        assert files[name]["state"] == "failed"
        assert cause in files[name]["error"]
    assert {event["file"] for event in daemon.events()} == {str(inbox / odd)}
    assert "[bold]é 1\\n\\xff.MOV" in daemon.log

    retried = json.loads(coopd("files", "retry", "empty.mp4", "--format", "json").stdout)
    assert retried["state"] == "waiting"
    daemon.until(lambda: daemon.log.count("empty.mp4 failed") == 2)


@pytest.mark.slow
def test_a_slow_copy_gives_the_whole_files_results_once(daemon, inbox, street, tmp_path):
    """The MP4 stays open all along. The transport stream is closed, as on a network share."""
    mp4 = write_clip(tmp_path / "a.mp4", street).read_bytes()
    transport = write_clip(tmp_path / "b.ts", street).read_bytes()
    daemon.start().source("inbox", "idle")
    with (inbox / "a.mp4").open("wb", buffering=0) as slow:
        slow.write(mp4[: len(mp4) // 2])
        (inbox / "b.ts").write_bytes(transport[: len(transport) // 2])
        assert "a.mp4" not in daemon.finished("b.ts")
        slow.write(mp4[len(mp4) // 2 :])
    with (inbox / "b.ts").open("ab") as slow:
        slow.write(transport[len(transport) // 2 :])
    daemon.until(lambda: daemon.log.count("b.ts: ") == 2)
    daemon.finished("a.mp4")
    assert of_file(daemon, "b.ts") == of_file(daemon, "a.mp4") != []
    assert len(daemon.passages()) == 2 * len(
        {p["id"] for p in daemon.passages() if "a.mp4" in p["file"]}
    )


def test_a_folder_that_goes_away_is_offline_until_it_is_back(daemon, inbox, street, tmp_path):
    daemon.start().source("inbox", "idle")
    inbox.rename(tmp_path / "away")
    assert "No such file" in daemon.source("inbox", "offline").problem
    (tmp_path / "away/2026/03").mkdir(parents=True)
    write_clip(tmp_path / "away/2026/03/a.mp4", street[:3])
    (tmp_path / "away").rename(inbox)
    assert daemon.finished("a.mp4")["a.mp4"]["state"] == "done"
    [offline] = daemon.events("source_offline")
    assert offline["ended_at"]


@pytest.mark.slow
def test_a_bare_mount_point_is_offline_and_nothing_is_read_again(daemon, inbox, clip, tmp_path):
    """A link stands in for the mount: it leads to another file system, and then does not."""

    def point_at(folder):
        (tmp_path / "link").symlink_to(folder)
        (tmp_path / "link").replace(inbox)

    bare = inbox.rename(tmp_path / "bare")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as share:
        shutil.copy(clip, share)
        point_at(share)
        ledger = daemon.start().finished(clip.name)
        point_at(bare)
        assert "no longer mounted" in daemon.source("inbox", "offline").problem
        point_at(share)
        daemon.source("inbox", "idle")
    assert daemon.files() == ledger


@pytest.mark.slow
@pytest.mark.usefixtures("mischief")
def test_a_killed_worker_is_replaced_and_no_plugin_is_blamed(daemon, watched, inbox, clip):
    plugins = {"enable": ["mischief"], "mischief": {"does": "dawdle"}}
    daemon.configure(watched | {"plugins": plugins})
    shutil.copy(clip, inbox)
    daemon.start().until(lambda: daemon.source("inbox").figures.analysed_frames)
    os.kill(daemon.source("inbox").worker_pid, signal.SIGKILL)
    assert daemon.finished(clip.name)[clip.name]["attempts"] == 2
    assert {event["kind"] for event in daemon.events()} == {"out_of_zone"}


@pytest.mark.slow
@pytest.mark.usefixtures("mischief")
def test_a_clip_deleted_before_its_turn_is_reported(daemon, watched, inbox, clip):
    daemon.configure(
        watched | {"plugins": {"enable": ["mischief"], "mischief": {"does": "dawdle"}}}
    )
    for name in "a.mp4", "b.mp4":
        shutil.copy(clip, inbox / name)
    daemon.start().until(lambda: daemon.files().get("b.mp4"))
    (inbox / "b.mp4").unlink()
    [event] = daemon.until(lambda: daemon.events("source_offline"))
    assert event["reasons"] == ["file_deleted"]
    assert "b.mp4" in event["details"]["message"]


@pytest.mark.slow
@pytest.mark.usefixtures("mischief")
@pytest.mark.parametrize(("name", "cause"), [("crashes.mp4", "Abort"), ("hangs.mp4", "hung")])
def test_a_file_that_breaks_the_decoder_fails_after_three_tries(
    daemon, watched, inbox, clip, name, cause
):
    watched["daemon"]["hang_s"] = 5
    daemon.configure(watched | {"plugins": {"enable": ["mischief"]}})
    for each in name, "next.mp4":
        shutil.copy(clip, inbox / each)
    files = daemon.start().finished(name, "next.mp4")
    assert (files[name]["state"], files[name]["attempts"]) == ("failed", 3)
    assert cause in files[name]["error"]
    assert files["next.mp4"]["state"] == "done"
    assert daemon.source("inbox", "idle").worker_restarts == 3


def test_subfolders_have_their_own_zones_and_reanalyze_follows_a_change(
    daemon, watched, inbox, street, zones, coopd
):
    gate = {
        "folder": str(inbox / "gate"),
        "name_pattern": "%Y%m%d_%H%M%S",
        "time_zone": "Asia/Tokyo",
    }
    watched["sources"]["gate"] = gate
    daemon.configure(watched)
    (inbox / "gate").mkdir()
    kept = write_clip(inbox / "gate/ch1_20260301_090000.mp4", street[:21])
    gone = write_clip(inbox / "gone.mp4", street[:21])
    files = daemon.start().finished(kept.name, gone.name)
    assert [files[path.name]["source"] for path in (kept, gone)] == ["gate", "inbox"]
    before = daemon.events()
    assert {event["source"] for event in before} == {"inbox"}

    gone.unlink()
    watched["sources"] = {"inbox": {"folder": str(inbox)}, "gate": gate | {"zones": zones}}
    daemon.configure(watched)
    rows = map(json.loads, coopd("reanalyze", "--format", "json").stdout.splitlines())
    assert {row["source"]: row["outcome"].split(":")[0] for row in rows} == {
        "gate": "replaced",
        "inbox": "kept",
    }
    assert [event for event in daemon.events() if event["source"] == "inbox"] == before
    assert of_file(daemon, kept.name) == of_file(daemon, gone.name)
    event = next(event for event in daemon.events() if event["source"] == "gate")
    assert event["time_basis"] == "name"
    filmed = datetime.fromisoformat(event["started_at"]) - timedelta(seconds=event["start_s"])
    assert abs(filmed - datetime(2026, 3, 1, tzinfo=UTC)) < timedelta(seconds=0.01)


@pytest.mark.slow
def test_fifty_kills_change_nothing(daemon, watched, inbox, videos, tmp_path):
    pets = videos / "tracking/pets09/PETS09-S2L1.mp4"
    pictures = list(excerpt(pets, 0, 36))
    names = [write_clip(inbox / f"{n}.mp4", pictures[n * 12 :][:24]).name for n in range(20)]
    for n, name in enumerate(names):  # Minutes apart, so that none carries on from another.
        os.utime(inbox / name, (time.time() - 60 * (len(names) - n),) * 2)
    (tmp_path / "clean").mkdir()
    with Daemon(tmp_path / "clean", watched).start() as clean:
        began = clean.until(lambda: clean.files() and time.monotonic())
        clean.finished(*names)
        each_s = (time.monotonic() - began) / len(names)

    chance, cut_off = random.Random(5), 0
    for kill in range(50):
        before = daemon.files()
        daemon.start()
        if kill % 5 == 0:  # While it starts, migrates or recovers.
            time.sleep(chance.uniform(0, 2))
        else:
            daemon.source("inbox", "idle", "analysing")
            time.sleep(chance.uniform(0, 1.8 * each_s))
        daemon.stop(signal.SIGKILL)
        files = daemon.files()
        cut_off += files != before and any(row["state"] == "running" for row in files.values())
    files = daemon.start().finished(*names)

    print(f"{cut_off} kills cut a file off; {len(clean.events())} events")
    assert cut_off >= 10
    assert {row["state"] for row in files.values()} == {"done"}
    assert story(daemon.events()) == story(clean.events()) != []
    assert len(daemon.passages()) == len(clean.passages())
    with closing(sqlite3.connect(daemon.state_dir / "coopd.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.slow
def test_a_new_file_is_found_among_ten_thousand_finished_ones(daemon, inbox, clip):
    entries = []
    for number in range(10_000):
        path = inbox / f"{number % 100}/{number}.mp4"
        path.parent.mkdir(exist_ok=True)
        path.touch()
        entries.append(FileEntry("inbox", str(path), "done", 0, path.stat().st_mtime_ns))
    with writing(daemon.state_dir, "test") as writer:
        writer.note_files(entries)
    daemon.start().source("inbox", "idle")
    time.sleep(3)
    shutil.copy(clip, inbox / "7/new.mp4")
    began = time.monotonic()
    daemon.source("inbox", "analysing")
    print(f"picked up after {time.monotonic() - began:.1f} s")
    files = daemon.finished("new.mp4")
    assert [name for name, row in files.items() if row["attempts"]] == ["new.mp4"]


@pytest.mark.slow
def test_a_queue_in_the_folder_lists_its_people(daemon, inbox, videos, coopd):
    """Thirteen come near the door, and four more are still far off when the clip ends."""
    daemon.start().source("inbox", "idle")
    shutil.copy(videos / "gate/chokepoint-queue.mp4", inbox)
    daemon.finished("chokepoint-queue.mp4")
    rows = [json.loads(line) for line in coopd("passages", "--format", "json").stdout.splitlines()]
    assert 13 <= len(rows) <= 20
    assert max(row["end_s"] - row["start_s"] for row in rows) < 8
