"""What linking costs: two live cameras' CPU with and without it, and a busy site's linker alone."""

import os
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from benchmarks.linking import watched
from coopd.linking.linker import Linker
from testbed.clips import TERRACE
from testbed.copies import ORIGINAL, Copy
from testbed.rig import Daemon, RtspServer, excerpt, write_clip
from testbed.tracking_runs import Setup

LOOP_S, RUNS = (40, 80), 2
"""Terrace's second half, where four to seven people are in view."""
SITES = (2, 20.0), (2, 2.0), (8, 4.0)
"""Cameras, and the seconds between people at each."""
SITE_S, ROUND_S = 300, 2


def cpu_s(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def live(server: RtspServer, *, linked: bool) -> tuple[float, float]:
    """The shares of a core that the supervisor takes over one loop, and that the workers do."""
    names, length_s = [clip.stem for clip in TERRACE], LOOP_S[1] - LOOP_S[0]
    sources = {name: {"camera": server.url(name)} for name in names}
    config = {"sources": sources, "tracking": {"linked_sources": [names] * linked}}
    with tempfile.TemporaryDirectory() as folder, Daemon(Path(folder), config).start() as daemon:
        workers = [daemon.source(name, "online", "overloaded").worker_pid for name in names]
        assert daemon.process
        pids = [daemon.process.pid, *filter(None, workers)]
        before = list(map(cpu_s, pids))
        time.sleep(length_s)
        first, *rest = (
            (cpu_s(pid) - old) / length_s for pid, old in zip(pids, before, strict=True)
        )
        return first, sum(rest)


def busy_site(cameras: int, every_s: float) -> float:
    """The linker's share of a core, as Terrace's people pass each camera in turn for 6 s."""
    people = watched(Copy(TERRACE[0], ORIGINAL)).tracklets
    linker, began_s, arrivals = Linker(Setup().config), time.process_time(), 0
    for now in range(0, SITE_S, ROUND_S):
        while arrivals * every_s / cameras < now:
            arrivals += 1
            person = people[arrivals // cameras % len(people)]
            start = float(now - 6)
            path = [(start + t - person.path[0][0], x, y, h) for t, x, y, h in person.path[:15]]
            visit = replace(person, identity=str(arrivals), started_at=start, ended_at=now)
            linker.hear(arrivals, str(arrivals % cameras), replace(visit, path=path))
        linker.advance(now)
    return (time.process_time() - began_s) / SITE_S


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        clips = {c.stem: write_clip(folder / c.name, excerpt(c, *LOOP_S), 25) for c in TERRACE}
        with RtspServer(folder, clips) as server:
            runs = [(linked, live(server, linked=linked)) for linked in (False, True) * RUNS]
    for wanted in False, True:
        shares = zip(*(each for linked, each in runs if linked == wanted), strict=True)
        supervisor, workers = map(statistics.mean, shares)
        print(f"linked {wanted}: supervisor {supervisor:.1%}, workers {workers:.1%} of a core")
    for cameras, every_s in SITES:
        print(f"{cameras} cameras, a person every {every_s} s: {busy_site(cameras, every_s):.1%}")


if __name__ == "__main__":
    main()
