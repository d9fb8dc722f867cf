"""What coopd costs at the edges: a still scene, a crowd, six cameras, a long file, many pictures.

Name checks to run only those. Run it on an idle machine.
"""

import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from benchmarks.measure import run_coopd
from benchmarks.soak import ZONES
from benchmarks.speed import timed
from testbed import speed_clips
from testbed.clips import ONE_BY_ONE
from testbed.data import FACES, VIDEO
from testbed.rig import Daemon, RtspServer, excerpt, write_clip

HOLD_S = 1.5
UNSEEN_S = 0.3
"""An event that opens this far past its hold time is of someone who has just reappeared."""
WATCH_S = 45


def still() -> str:
    clips = [speed_clips.still()] * 3
    ours, floor = (min(r["cpu_s"] for r in timed(m, clips).rows) for m in ("analyze", "decode"))
    return f"{ours / floor:.2f} times the CPU of decoding ({ours:.2f} s against {floor:.2f})"


def ten_people() -> str:
    [row] = run_coopd("analyze", speed_clips.ten_people()).rows
    return f"{row['video_s'] / row['wall_s']:.1f} times as fast as real time"


def long_file() -> str:
    short, long = (
        run_coopd("analyze", clip()) for clip in (speed_clips.short, speed_clips.ten_times_as_long)
    )
    ratio = long.rows[0]["wall_s"] / short.rows[0]["wall_s"]
    return f"{ratio:.1f} times the time; {long.peak_mb:.0f} MB against {short.peak_mb:.0f}"


def start_up() -> str:
    done = run_coopd("analyze", VIDEO / "gait/weizmann/daria_run.mp4")
    return f"analyze spends {done.wall_s - done.rows[0]['wall_s']:.2f} s on starting and stopping"


def inspect() -> str:
    pictures = sorted((FACES / "pose/aflw2000").glob("*.jpg")) * 2
    one, many = (run_coopd("inspect", *pictures[:count]).wall_s for count in (1, 1000))
    return f"{one:.2f} s for one picture, {many:.1f} s for 1,000"


def annotate() -> str:
    with tempfile.TemporaryDirectory() as folder:
        done = run_coopd("analyze", speed_clips.short(), "--annotate", folder)
    [row] = done.rows
    return f"{done.wall_s:.1f} s for 20 s of 720p, of which analysis is {row['wall_s']:.1f} s"


def many_files() -> str:
    """Copies of one clip, so all that is timed is finding, checking and recording them."""
    with tempfile.TemporaryDirectory() as name:
        inbox = Path(name) / "inbox"
        inbox.mkdir()
        clip = write_clip(inbox / "0.mp4", excerpt(ONE_BY_ONE, 0, 1, side_px=192))
        for number in range(1, 10_000):
            os.link(clip, inbox / f"{number}.mp4")
        began = time.perf_counter()
        with Daemon(Path(name), {"sources": {"inbox": {"folder": "inbox"}}}).start() as daemon:
            while sum(row["state"] == "done" for row in daemon.files().values()) < 10_000:
                time.sleep(2)
        return f"10,000 files are all done in {time.perf_counter() - began:.0f} s"


def backlog() -> str:
    """Unrelated clips in a folder, with one worker and then with one for each core."""
    clips = sorted(VIDEO.glob("falls/gmdcsa24/*_adl_*.mp4")) + sorted(
        VIDEO.glob("gate/intel-*.mp4")
    )
    times_s = []
    for settings in {"file_workers": 1}, {}:
        with tempfile.TemporaryDirectory() as name:
            (inbox := Path(name) / "inbox").mkdir()
            config = {"sources": {"inbox": {"folder": "inbox"}}, "daemon": settings}
            with Daemon(Path(name), config).start() as daemon:
                daemon.source("inbox", "idle")
                began = time.perf_counter()
                daemon.finished(*(Path(shutil.copy(clip, inbox)).name for clip in clips))
                times_s.append(time.perf_counter() - began)
    return f"{len(clips)} files: {times_s[0]:.1f} s with one worker, {times_s[1]:.1f} s with all"


def proportional_mb(pid: int) -> float:
    """The memory of a process and its descendants, with each shared page counted once."""
    own = int(Path(f"/proc/{pid}/smaps_rollup").read_text().partition("Pss:")[2].split()[0])
    children = " ".join(each.read_text() for each in Path(f"/proc/{pid}/task").glob("*/children"))
    return own / 1024 + sum(proportional_mb(int(child)) for child in children.split())


def cameras(count: int) -> str:
    """Everyone is out of zone, so events keep coming. Each is late by the time until it is seen."""
    with tempfile.TemporaryDirectory() as name:
        folder, names = Path(name), [f"camera{n}" for n in range(count)]
        clip = write_clip(folder / "street.mp4", speed_clips.street_720p(28), 15)
        with RtspServer(folder, dict.fromkeys(names, clip)) as server:
            sources = {name: {"camera": server.url(name), "zones": ZONES} for name in names}
            config = {"sources": sources, "plugins": {"zones": {"alert_after_s": HOLD_S}}}
            with Daemon(folder, config).start() as daemon:
                return _watch(daemon, names)


def _watch(daemon: Daemon, names: list[str]) -> str:
    assert daemon.process
    for name in names:
        daemon.source(name, "online", "overloaded")
    began, late_s, hidden = time.time(), dict[int, float](), set[int]()
    while time.time() < began + WATCH_S:
        time.sleep(0.1)
        for event in daemon.events("out_of_zone"):
            due = datetime.fromisoformat(event["started_at"]).timestamp() + HOLD_S
            # One that is closed when first seen was decided at its passage's end, by no hold time.
            if due > began and event["ended_at"] is None and event["id"] not in late_s:
                late_s[event["id"]] = time.time() - due
                if event["details"]["outside_s"] > HOLD_S + UNSEEN_S:
                    hidden.add(event["id"])
    hidden_s = [late_s.pop(each) for each in hidden]
    shared_once = proportional_mb(daemon.process.pid)
    figures = [daemon.source(name).figures for name in names]
    sent = sum(f.frames + f.dropped_frames for f in figures)
    dropped = sum(f.dropped_frames for f in figures) / sent
    return (
        f"{len(late_s)} events, stored {statistics.median(late_s.values()):.2f} s after their hold "
        f"time (at most {max(late_s.values()):.2f}), and {len(hidden)} of people who were hidden "
        f"then (at most {max(hidden_s, default=0):.2f}); "
        f"{shared_once:.0f} MB with shared pages counted once; "
        f"{dropped:.1%} of frames dropped; least pace {min(f.pace for f in figures):.2f}"
    )


CHECKS: dict[str, Callable[[], str]] = {
    **{check.__name__: check for check in (still, ten_people, long_file, start_up, inspect)},
    **{check.__name__: check for check in (annotate, many_files, backlog)},
    "one_camera": lambda: cameras(1),
    "two_cameras": lambda: cameras(2),
    "six_cameras": lambda: cameras(6),
}

if __name__ == "__main__":
    for check_name in sys.argv[1:] or CHECKS:
        print(f"{check_name}: {CHECKS[check_name]()}", flush=True)
