"""Line crossings against those of the labelled tracks, over changed copies."""

from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import fmean, stdev

from coopd.api import Line, Point, View
from coopd.sources.decode import read_frames
from testbed.clips import PETS09, QUEUE, TERRACE, on_every_core
from testbed.copies import CHANGES, ORIGINAL, Copy
from testbed.labels import read_truth
from testbed.tracking_runs import Setup, analysed

UPRIGHT = [Line(f"x {x}", (x, 0.0), (x, 1.0)) for x in (0.3, 0.4, 0.5, 0.6, 0.7, 0.8)]
LEVEL = [Line(f"y {y}", (0.0, y), (1.0, y)) for y in (0.3, 0.4, 0.5, 0.6, 0.7, 0.8)]
STAYS_S = 0.5
"""A labelled track has crossed once it stays across for this long, or until it ends."""

Counts = Counter[tuple[str, str]]
"""By line and direction."""


def labelled(copy: Copy) -> Counts:
    """By their feet or, where only faces are labelled, by those."""
    size, paths = next(read_frames(copy.source)).size, defaultdict[int, list[Point]](list)
    for boxes in copy.labels(read_truth(copy.source)).values():
        for who, box in boxes.items():
            paths[who].append(box.centre if copy.source == QUEUE else box.foot)
    counts, stays = Counts(), round(STAYS_S * copy.rate_hz)
    for line in *UPRIGHT, *LEVEL:
        for path in paths.values():
            sides = [line.depth_px(point, size) > 0 for point in path]
            side = sides[0]
            for index in range(len(sides)):
                if side not in sides[index : index + stays]:
                    side = not side
                    counts[line.name, "in" if side else "out"] += 1
    return counts


def counted(copy: Copy) -> Counts:
    def mirrored(line: Line) -> Line:
        return replace(
            line, start=(1 - line.end[0], line.end[1]), end=(1 - line.start[0], line.start[1])
        )

    lines = (mirrored(line) if copy.change.mirrored else line for line in (*UPRIGHT, *LEVEL))
    passages = analysed(Setup(), copy, ["counting"], View(lines=tuple(lines))).passages
    return Counts((c.line, c.direction) for each in passages.values() for c in each.crossings or ())


def both(clip: Path, name: str) -> tuple[Counts, Counts]:
    return counted(Copy(clip, name)), labelled(Copy(clip, name))


def main() -> None:
    names = ORIGINAL, *CHANGES
    for clip in PETS09, *TERRACE, QUEUE:
        runs = on_every_core(both, [(clip, name) for name in names])
        totals = [100 * (ours.total() / theirs.total() - 1) for ours, theirs in runs]
        errors = [100 * ((a - b) + (b - a)).total() / b.total() for a, b in runs]
        print(f"{clip.stem}: {runs[0][0].total()} counted of {runs[0][1].total()} labelled")
        for title, values in ("total off by", totals), ("each line and direction off by", errors):
            copies = f"{fmean(values[1:]):.1f} ± {stdev(values[1:]):.1f}%"
            print(f"  {title} {values[0]:.1f}%, and over the copies {copies}")
        ours, theirs = runs[0]
        print(
            "  " + "; ".join(f"{' '.join(k)} {ours[k]}/{theirs[k]}" for k in sorted(ours | theirs))
        )


if __name__ == "__main__":
    main()
