"""Two RTSP cameras and a watched folder for half an hour: do memory and descriptors level off?

    python -m benchmarks.soak [MINUTES]

Needs mediamtx on PATH. The footage is Intel's one-by-one-person-detection (CC BY 4.0).
"""

import json
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from coopd.api import Image
from testbed.data import VIDEO
from testbed.rig import Daemon, RtspServer, excerpt, footprint, write_clip

CLIP = VIDEO / "zone" / "intel" / "one-by-one-person-detection.mp4"
SAMPLE_S, DROP_S = 5, 60
WARM_UP_SHARE, WINDOW_SHARE = 0.25, 0.15
MAX_GROWTH = 0.05
RATE = 10
ZONES = {"floor": {"role": "authorised", "polygon": [[0.0, 0.0], [0.3, 0.0], [0.0, 0.3]]}}


def quiet(picture: Image, seconds: int) -> list[Image]:
    """An empty scene. Without a sensor's noise it would count as frozen."""
    noise = np.random.default_rng(0)
    grain = (noise.integers(0, 4, picture.shape, np.uint8) for _ in range(seconds * RATE))
    return [np.minimum(picture, 251) + each for each in grain]


def soak(folder: Path, seconds: float) -> dict[str, object]:
    visit = list(excerpt(CLIP, 0, 20, side_px=384))
    clips = {
        "gate": write_clip(folder / "gate.mp4", visit + quiet(visit[0], 30), RATE),
        "yard": write_clip(folder / "yard.mp4", visit[::-1] + quiet(visit[0], 60), RATE),
    }
    inbox = folder / "inbox"
    inbox.mkdir()
    with RtspServer(folder, clips) as server:
        sources = {name: {"camera": server.url(name), "zones": ZONES} for name in clips}
        sources["inbox"] = {"folder": str(inbox), "zones": ZONES}
        with Daemon(folder, {"sources": sources}).start() as daemon:
            for name in sources:
                daemon.source(name, "online", "overloaded", "idle")
            assert daemon.process
            pids = [daemon.process.pid, *(daemon.source(name).worker_pid for name in sources)]
            samples = []
            for step in range(round(seconds / SAMPLE_S)):
                if step % (DROP_S // SAMPLE_S) == 0:
                    write_clip(inbox / f"{step}.mp4", visit[step % 59 :][:80], RATE)
                time.sleep(SAMPLE_S)
                samples.append(footprint(filter(None, pids)))
            final = {name: daemon.source(name) for name in sources}
            health = daemon.events("source_offline", "source_degraded")
            counts = {
                "events": len(daemon.events("out_of_zone")),
                "health_events": Counter(event["reasons"][0] for event in health),
                "files_done": sum(row["state"] == "done" for row in daemon.files().values()),
                "worker_restarts": sum(each.worker_restarts for each in final.values()),
                "frames": sum(each.figures.frames for each in final.values()),
                "dropped_frames": sum(each.figures.dropped_frames for each in final.values()),
                "exit_status": daemon.stop(),
            }
    warm, window = round(len(samples) * WARM_UP_SHARE), round(len(samples) * WINDOW_SHARE)
    early, late = samples[warm : warm + window], samples[-window:]
    memory = [statistics.median(megabytes for megabytes, _ in part) for part in (early, late)]
    descriptors = [statistics.median_low(count for _, count in part) for part in (early, late)]
    growth = memory[1] / memory[0] - 1
    return {
        "minutes": seconds / 60,
        "memory_mb": [round(megabytes) for megabytes in memory],
        "memory_growth": round(growth, 4),
        "descriptors": descriptors,
        **counts,
        "passed": growth < MAX_GROWTH and descriptors[1] <= descriptors[0],
    }


def main() -> None:
    minutes = float(sys.argv[1]) if len(sys.argv) > 1 else 30.0
    with tempfile.TemporaryDirectory() as folder:
        result = soak(Path(folder), minutes * 60)
    print(json.dumps(result))
    sys.exit(not result["passed"])


if __name__ == "__main__":
    main()
