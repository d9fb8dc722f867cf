"""Verdicts at real doors, each as the mean and standard deviation over six changed copies."""

import runpy
from collections import Counter
from dataclasses import asdict

from benchmarks.tracking.__main__ import NAMES, row, spread
from coopd.records import Results
from testbed.clips import DOORS, QUEUE, on_every_core
from testbed.copies import Copy
from testbed.data import SHARED
from testbed.labels import read_truth
from testbed.tracking_runs import Setup, analysed

COMPRESSED = sorted((SHARED / "data/field/compression-blames-person").glob("*.mp4"))
COLUMNS = "served", "phantom", "cooperative", "non_cooperative", "not_assessable", "events"


def shown(copy: Copy, results: Results) -> Counter[str]:
    """Whose faces the best shots are, by the scorer that comes with the evaluation data."""
    scorer = runpy.run_path(str(SHARED / "tools" / "score_gate.py"))
    truth = read_truth(copy.source)
    sizes = Counter(
        n for at in truth.values() for n, b in at.items() if b.width >= scorer["NEAR_PX"]
    )
    near = {who for who, frames in sizes.items() if frames >= scorer["NEAR_S"] * 30}
    faces = {
        number: [(n, b.x1, b.y1, b.width, b.height) for n, b in zip(ids, boxes, strict=True)]
        for (number, ids), boxes in zip(copy.labels(truth).items(), copy.placed(truth), strict=True)
    }
    shots = (p.best_shot for p in results.passages.values() if p.verdict == "cooperative")
    people = [scorer["pictured"](asdict(shot), faces, copy.rate_hz) for shot in shots if shot]
    return Counter(served=len(near.intersection(people)), phantom=people.count(None))


def verdicts(copy: Copy, masked: bool = False) -> Counter[str]:
    results = analysed(Setup(masked=masked), copy)
    counts = Counter(str(passage.verdict) for passage in results.passages.values())
    counts["events"] = sum(event.kind == "non_cooperation" for event in results.events.values())
    return counts + shown(copy, results) if copy.source == QUEUE else counts


def main() -> None:
    clips = [(QUEUE, False), (QUEUE, True), *((clip, False) for clip in (*DOORS, *COMPRESSED))]
    jobs = [(Copy(clip, name), masked) for clip, masked in clips for name in NAMES]
    found = dict(zip(jobs, on_every_core(verdicts, jobs), strict=True))
    row("Clip", *COLUMNS)
    for clip, masked in clips:
        counts = [found[Copy(clip, name), masked] for name in NAMES]
        title = clip.stem + ", with masks drawn on" * masked
        row(title, *(spread(each[column] for each in counts) for column in COLUMNS))


if __name__ == "__main__":
    main()
