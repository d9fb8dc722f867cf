"""Streams that start on a clip's last frame, which for a fall shows someone on the floor."""

from collections import deque
from functools import cache
from pathlib import Path

import numpy as np

from coopd.api import Frame
from coopd.config.load import from_table
from coopd.engine.pipeline import Pipeline
from coopd.records import Results
from coopd.sources.decode import read_frames
from testbed.clips import on_every_core
from testbed.data import VIDEO, read_csv

RATE_HZ, HELD_S, NOISE_LEVELS = 7.5, 9, 1.5
OTHER_MOMENTS_S = 0, 3, 6


@cache
def pipeline() -> Pipeline:
    return Pipeline(from_table({}), ["gait"], threads=1)


def is_down(clip: Path, time_s: float, mirrored: bool = False) -> bool:
    """With the last frame before that time held, under a sensor's noise."""
    (last,) = deque((f for f in read_frames(clip, rate_hz=2) if f.time_s <= time_s), maxlen=1)
    picture = last.rgb(last.fit(960))[:, :: -1 if mirrored else 1]
    noise = np.random.default_rng(0).normal(0, NOISE_LEVELS, (4, *picture.shape[:2], 1))
    noisy = np.clip(picture + noise, 0, 255).astype(np.uint8)
    frames = (Frame.of(noisy[n % 4], n, n / RATE_HZ) for n in range(round(HELD_S * RATE_HZ)))
    return any(e.kind == "person_down" for e in Results.of(pipeline().run(frames)).events.values())


def main() -> None:
    labels = [row for row in read_csv(VIDEO / "clips.csv") if row["path"].startswith("falls/")]
    falls = [VIDEO / row["path"] for row in labels if "person_down" in row["must"]]
    others = [VIDEO / row["path"] for row in labels if "person_down" in row["must_not"]]
    scenes = [VIDEO / row["path"] for row in read_csv(VIDEO / "clips.csv") if row not in labels]
    trials: dict[str, list[tuple[Path, float, bool]]] = {
        "Falls' last frames": [(clip, np.inf, False) for clip in falls],
        "The same, mirrored": [(clip, np.inf, True) for clip in falls],
        "The falls' first frames": [(clip, 0, False) for clip in falls],
        "Daily life": [(clip, time_s, False) for clip in others for time_s in OTHER_MOMENTS_S],
        "All other clips' first frames": [(clip, 0, False) for clip in scenes],
    }
    for title, jobs in trials.items():
        found = [
            job[0].stem
            for job, down in zip(jobs, on_every_core(is_down, jobs), strict=True)
            if down
        ]
        print(f"{title}: person_down in {len(found)} of {len(jobs)}:", *found)


if __name__ == "__main__":
    main()
