"""The events that rest on tracks, over the changed copies: falls, runners and leaving a zone."""

import argparse
import functools
from collections import Counter
from dataclasses import replace
from pathlib import Path

from benchmarks.data import VIDEO, read_csv
from benchmarks.models import PETS09
from benchmarks.tracking.copies import CHANGES, ORIGINAL, Copy
from benchmarks.tracking.runs import Setup, tracked
from benchmarks.tracking.scenes import on_every_core
from coopd.api import SKELETON
from coopd.config.load import load
from coopd.engine.analysis import Analysis
from coopd.engine.plan import Plan
from coopd.perception.skeleton import SkeletonReader
from coopd.records import Results
from coopd.sources.decode import read_frames

KINDS = "person_down", "running"
ZONED = PETS09.with_name("pavement.toml")


@functools.cache
def skeletons() -> SkeletonReader:
    return SkeletonReader(Setup().config)


def events_of(setup: Setup, copy: Copy) -> Counter[str]:
    config, source = (load(ZONED), "campus") if copy.source == PETS09 else (setup.config, None)
    steps = Plan(config, ["gait", "zones"]).steps(source)
    view = config.view(source)
    if copy.change.mirrored:
        zones = (replace(z, polygon=tuple((1 - x, y) for x, y in z.polygon)) for z in view.zones)
        view = replace(view, zones=tuple(zones))
    analysis = Analysis(steps, {SKELETON: skeletons().read}, view)
    frames = read_frames(copy.file(), rate_hz=config.tracking.rate_hz)
    results = Results.of(analysis.run(tracked(setup, frames)))
    return Counter(event.kind for event in results.events.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", default=[""], help="such as falls/ or views/")
    parser.add_argument("--copies", nargs="+", default=[ORIGINAL, *CHANGES])
    options = parser.parse_args()
    labels = {
        VIDEO / row["path"]: row
        for row in read_csv(VIDEO / "clips.csv")
        if row["must_not"] and row["path"].startswith(tuple(options.folders))
    }
    copies = [Copy(clip, name) for clip in labels for name in options.copies]
    setup = Setup()
    found = dict(zip(copies, on_every_core(events_of, [(setup, c) for c in copies]), strict=True))
    for kind in KINDS:
        for column, verb in (("must", "missed"), ("must_not", "false")):
            ruled = [copy for copy in copies if kind in labels[copy.source][column].split()]
            wrong = [copy for copy in ruled if bool(found[copy][kind]) != (column == "must")]
            print(f"{kind} {verb} in {len(wrong)} of {len(ruled)} copies")
            for clip in dict.fromkeys(copy.source for copy in wrong):
                print(f"  {_name(clip)}:", *(copy.name for copy in wrong if copy.source == clip))
    if PETS09 in labels:
        counts = (found[Copy(PETS09, name)]["out_of_zone"] for name in options.copies)
        print("out_of_zone on PETS09, where 2 is right:", *counts)


def _name(clip: Path) -> str:
    return str(clip.relative_to(VIDEO))


if __name__ == "__main__":
    main()
