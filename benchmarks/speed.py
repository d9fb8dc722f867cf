"""coopd and the peer in turn on the same clips, with decoding alone as the floor.

Times leave out model loading, for both. Each is the median of the runs.
"""

import argparse
import math
import statistics
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.measure import Run, run
from benchmarks.peer import run_peer
from coopd.cli.terminal.output import Column, Format, say, show
from testbed import speed_clips
from testbed.clips import ONE_BY_ONE, PETS09, QUEUE, TERRACE
from testbed.data import VIDEO
from testbed.labels import read_mot, read_truth, truth_file
from testbed.tracking_metrics import count

ACTIVITIES = VIDEO / "falls/gmdcsa24"


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float


def clips_against(recipe: str) -> list[Path]:
    if recipe == "stock":
        return [PETS09, ONE_BY_ONE, ACTIVITIES / "s3_adl_07.mp4"]
    tracking = sorted((VIDEO / "tracking/mot15").glob("*.mp4"))
    return [
        PETS09,
        *tracking,
        ONE_BY_ONE,
        *sorted(ACTIVITIES.glob("*_adl_*.mp4")),
        speed_clips.crowd(),
        QUEUE,
        *TERRACE,
        VIDEO / "views/avenue-walking.mp4",
    ]


def timed(mode: str, clips: Sequence[Path], *options: object) -> Run:
    return run([sys.executable, "-m", "benchmarks.timed", mode, *clips, *options])


def costs(runs: Sequence[Sequence[Run]]) -> list[Cost]:
    """Each clip's cost. A round is one or more processes, which between them take every clip."""
    rounds = [
        [Cost(row["wall_s"], row["cpu_s"], each.peak_mb) for each in processes for row in each.rows]
        for processes in runs
    ]
    return [
        Cost(*(statistics.median(getattr(c, name) for c in tries) for name in vars(tries[0])))
        for tries in zip(*rounds, strict=True)
    ]


def identity(clip: Path, tracks_dir: Path) -> float | None:
    if clip == QUEUE or not truth_file(clip):
        return None
    return round(count(read_truth(clip), read_mot(tracks_dir / f"{clip.stem}.txt")).idf1, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", choices=["tuned", "stock"], default="tuned")
    parser.add_argument("--people", default="detr-resnet-50", help="coopd's detector")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    clips = clips_against(args.peer)

    with tempfile.TemporaryDirectory() as name:
        our_tracks, their_tracks = Path(name) / "coopd", Path(name) / "peer"
        our_runs, their_runs = [], []
        for _ in range(args.runs):
            our_runs.append(
                [timed("analyze", clips, "--people", args.people, "--tracks-dir", our_tracks)]
            )
            # At 640 the peer misses most of PETS09's people.
            sized = ([PETS09], 1280), (clips[1:], 640)
            their_runs.append([run_peer(args.peer, *part, their_tracks) for part in sized])
        ours, theirs, floors = costs(our_runs), costs(their_runs), costs([[timed("decode", clips)]])
        rows = [
            {
                "clip": clip.stem,
                "decode s": f"{floor.wall_s:.2f}",
                "wall s": f"{our.wall_s:.2f} / {their.wall_s:.2f}",
                "CPU s": f"{our.cpu_s:.2f} / {their.cpu_s:.2f}",
                "IDF1": " / ".join(
                    str(identity(clip, t) or "-") for t in (our_tracks, their_tracks)
                ),
                "times as fast": f"{their.wall_s / our.wall_s:.2f}",
            }
            for clip, our, their, floor in zip(clips, ours, theirs, floors, strict=True)
        ]

    say(f"coopd with {args.people} / the {args.peer} peer")
    show(rows, [Column(title, title, numeric=title != "clip") for title in rows[0]], Format.TABLE)
    ratios = [their.wall_s / our.wall_s for our, their in zip(ours, theirs, strict=True)]
    say(f"Geometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}")
    peaks = (math.ceil(max(cost.peak_mb for cost in side)) for side in (ours, theirs))
    say("Peak memory {} / {} MB".format(*peaks))


if __name__ == "__main__":
    main()
