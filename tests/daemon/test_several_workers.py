"""A backlog that several workers share, and the fork server that makes them."""

import os
import signal
from pathlib import Path

import pytest

from coopd.daemon.folders.sharing import share_of
from coopd.daemon.workers.messages import Claims
from coopd.records import Provenance
from coopd.store.entries import Piece, StreamInfo
from testbed.rig import until, write_clip

START = 1772366400


def file(start_s):
    made = Provenance("0", "0", ())
    return StreamInfo("inbox", START + start_s, "name", made, f"{start_s}.mp4", str(start_s), 10.0)


def shared(starts_s, claims):
    parts = share_of([Piece(file(start_s)) for start_s in starts_s], claims)
    return [[piece.file.started_at - START for piece in part] for part in parts]


def test_consecutive_files_are_never_parted():
    assert shared([10, 500, 0, 20, 510], Claims(2)) == [[0, 10, 20], []]


@pytest.mark.parametrize(
    ("claims", "expected"),
    [
        (Claims(2, busy=[file(0)]), [[500], [10, 20]]),
        (Claims(2, others=[file(0)]), [[500], [10, 20]]),
        (Claims(2, own=[file(30)], others=[file(0)]), [[10, 20], []]),
        (Claims(2, own=[file(30)], busy=[file(0)]), [[500], [10, 20]]),
    ],
)
def test_files_that_carry_on_from_another_workers_are_left_to_it(claims, expected):
    assert shared([10, 20, 500], claims) == expected


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


def test_two_workers_each_keep_a_recording_whole(daemon, watched, inbox, street):
    watched["sources"]["inbox"]["name_pattern"] = "%s"
    watched["daemon"]["file_workers"] = 2
    daemon.configure(watched)
    names = [
        write_clip(inbox / f"{START + hour * 3600 + 2 * n}.mp4", pictures[14 * n :][:14]).name
        for hour, pictures in enumerate([street, [picture[:, ::-1] for picture in street]])
        for n in range(3)
    ]
    server = parent_of(daemon.start().source("inbox", "analysing").worker_pid)
    workers = Path(f"/proc/{server}/task/{server}/children")
    daemon.until(lambda: len(workers.read_text().split()) == 2)
    assert {row["attempts"] for row in daemon.finished(*names).values()} == {1}
    whole = [row for row in daemon.passages() if row["end_s"] - row["start_s"] > 4.5]
    assert {Path(row["file"]).name for row in whole} == {names[0], names[3]}


def test_the_daemon_outlives_its_fork_server_and_takes_it_along(daemon, inbox, street):
    first = daemon.start().source("inbox", "idle").worker_pid
    os.kill(parent_of(first), signal.SIGKILL)
    write_clip(inbox / "a.mp4", street[:7])
    assert daemon.finished("a.mp4")["a.mp4"]["state"] == "done"
    worker = daemon.source("inbox", "idle").worker_pid
    family = [Path(f"/proc/{pid}/exe") for pid in (worker, parent_of(worker))]
    daemon.stop(signal.SIGKILL)
    until(lambda: not any(each.exists() for each in family))
