"""Clips cut into a recorder's short files, against the same clips whole.

Each set of files is analysed in order, and again in a random order with nothing kept in memory
between files, as if the daemon were killed after each.
"""

import argparse
import random
import tempfile
from collections import Counter
from pathlib import Path

from coopd.config.load import from_table
from coopd.config.locate import read_table
from coopd.engine.pipeline import Pipeline
from testbed.clips import PETS09, on_every_core
from testbed.data import VIDEO, read_csv
from testbed.recorder import DATED, SOURCE, analysed, cut

OVERLAP_S = 1.5


def trial(clip: Path, every_s: float, overlap_s: float, shuffled: bool) -> Counter[str]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        zoned = read_table(PETS09.with_name("pavement.toml"))["sources"][SOURCE]
        source = (zoned if clip == PETS09 else {}) | DATED | {"folder": name}
        table = {"state_dir": "state", "sources": {SOURCE: source}}
        pipeline = Pipeline(from_table(table, folder / "coopd.toml"), threads=1)
        files = cut(clip, folder, every_s, overlap_s)
        order = [[file] for file in random.Random(every_s).sample(files, len(files))]
        return analysed(pipeline, order if shuffled else [files])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=float, nargs="+", default=[2, 5, 10], metavar="S")
    parser.add_argument("folders", nargs="*", default=["falls/", "gait/", "tracking/pets"])
    options = parser.parse_args()
    labelled = (
        row for row in read_csv(VIDEO / "clips.csv") if row["must"] or "pets" in row["path"]
    )
    clips = [
        VIDEO / row["path"] for row in labelled if row["path"].startswith(tuple(options.folders))
    ]
    ways = [(s, o, r) for s in options.every for o in (0, OVERLAP_S) for r in (False, True)]
    jobs = [(clip, *way) for clip in clips for way in [(86400.0, 0, False), *ways]]
    found: dict[tuple[object, ...], Counter[str]] = dict(
        zip(jobs, on_every_core(trial, jobs), strict=True)
    )
    wrong = 0
    for clip, *way in (job for job in jobs if job[1:] in ways):
        whole, parts = found[clip, 86400.0, 0, False].copy(), found[clip, *way].copy()
        passages = whole.pop("passages", 0), parts.pop("passages", 0)
        if whole != parts or abs(passages[0] - passages[1]) > passages[0] / 10:
            wrong += 1
            print(clip.stem, way, f"passages {passages}", dict(whole), dict(parts))
    print(f"{wrong} of {len(clips) * len(ways)} differ from the whole clip")


if __name__ == "__main__":
    main()
