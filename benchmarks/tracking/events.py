"""The events that rest on tracks, over the changed copies: falls, runners and leaving a zone."""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

from benchmarks.data import VIDEO, read_csv
from benchmarks.models import PETS09
from benchmarks.tracking.copies import CHANGES, ORIGINAL, Copy
from benchmarks.tracking.runs import Setup, analysed
from benchmarks.tracking.scenes import on_every_core
from coopd.api import View
from coopd.config.load import load

KINDS = "person_down", "running"
ZONED = PETS09.with_name("pavement.toml")


def events_of(setup: Setup, copy: Copy) -> Counter[str]:
    view = load(ZONED).view("campus") if copy.source == PETS09 else View()
    if copy.change.mirrored:
        zones = (replace(z, polygon=tuple((1 - x, y) for x, y in z.polygon)) for z in view.zones)
        view = replace(view, zones=tuple(zones))
    results = analysed(setup, copy, ["gait", "zones"], view)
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
