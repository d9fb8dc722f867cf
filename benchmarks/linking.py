"""Links between cameras, as means over changed copies: in step, in turn, and among strangers."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.tracking.__main__ import NAMES, row, spread
from coopd.api import Box
from coopd.export.trails import Trails
from coopd.linking.collector import TrackletCollector
from coopd.linking.linker import Linker
from coopd.linking.tracklet import Tracklet
from testbed.clips import CAVIAR_CORRIDOR, CAVIAR_FRONT, PETS09, TERRACE, on_every_core
from testbed.copies import Copy
from testbed.data import VIDEO
from testbed.labels import Truth, read_truth, same_boxes, truth_file
from testbed.tracking_metrics import count
from testbed.tracking_runs import Setup, frames_of, tracked

CAVIAR = [CAVIAR_CORRIDOR, CAVIAR_FRONT]
PLACES = TERRACE[0], CAVIAR_CORRIDOR, PETS09, VIDEO / "cameras/campus-c1.mp4"
"""No person is in two of them."""
SPAN = 100_000
"""Keeps one camera's frames and passages apart from another's."""


@dataclass(frozen=True)
class Camera:
    tracklets: list[Tracklet]
    tracks: Truth
    truth: Truth
    duration_s: float

    def who(self) -> dict[int, int]:
        """For each passage, the labelled person whom it follows most."""
        votes = defaultdict[int, Counter[int]](Counter)
        for frame, boxes in self.tracks.items():
            for person, passage in same_boxes(self.truth.get(frame, {}), boxes):
                votes[passage][person] += 1
        return {passage: theirs.most_common(1)[0][0] for passage, theirs in votes.items()}


def watched(copy: Copy) -> Camera:
    trails, collector = Trails(), TrackletCollector()
    for each in tracked(Setup(), frames_of(Setup(), copy)):
        trails.add(each)
        collector.add(each)
    tracklets = collector.take(origin=0)
    tracks = copy.restored(trails.by_frame({each.number for each in tracklets}))
    truth = copy.labels(read_truth(copy.source)) if truth_file(copy.source) else {}
    return Camera(tracklets, tracks, truth, copy.duration_s)


def linked(cameras: Sequence[Camera], *, in_turn: bool = False) -> list[dict[int, int]]:
    """For each camera, its passages' persons."""
    linker, start_s = Linker(Setup().config), 0.0
    for index, camera in enumerate(cameras):
        for each in camera.tracklets:
            start, end = each.started_at + start_s, each.ended_at + start_s
            later = replace(each, started_at=start, ended_at=end, path=[])
            linker.hear(index * SPAN + each.number, str(index), later if in_turn else each)
        start_s += camera.duration_s
    anchors = {link.passage: link.anchor or link.passage for link in linker.advance(math.inf)}
    return [
        {t.number: anchors.get(key := index * SPAN + t.number, key) for t in camera.tracklets}
        for index, camera in enumerate(cameras)
    ]


def idf1(cameras: Sequence[Camera], persons: Sequence[dict[int, int]]) -> float:
    """Of the cameras as one sequence."""
    truth, tracks = dict[int, Mapping[int, Box]](), dict[int, Mapping[int, Box]]()
    for index, (camera, person) in enumerate(zip(cameras, persons, strict=True)):
        truth |= {index * SPAN + frame: boxes for frame, boxes in camera.truth.items()}
        for frame, boxes in camera.tracks.items():
            tracks[index * SPAN + frame] = {person[number]: box for number, box in boxes.items()}
    return count(truth, tracks).idf1


def verdicts(cameras: Sequence[Camera], *, in_turn: bool = False) -> list[bool]:
    """For each two passages at different cameras that share a person: whether they should."""
    (first, second), (ones, others) = linked(cameras, in_turn=in_turn), map(Camera.who, cameras)
    pairs = ((a, b) for a, b in itertools.product(first, second) if first[a] == second[b])
    return [a in ones and ones[a] == others.get(b) for a, b in pairs]


def halves(cameras: Sequence[Camera]) -> list[Camera]:
    """With the odd people left at the first camera, and the even ones at the second."""
    kept = [{n for n, who in c.who().items() if who % 2 != side} for side, c in enumerate(cameras)]
    return [
        replace(camera, tracklets=[each for each in camera.tracklets if each.number in numbers])
        for camera, numbers in zip(cameras, kept, strict=True)
    ]


def main() -> None:
    jobs = [(Copy(clip, name),) for clip in {*TERRACE, *CAVIAR, *PLACES} for name in NAMES]
    seen = dict(zip((copy for (copy,) in jobs), on_every_core(watched, jobs), strict=True))

    def copies(clips: Sequence[Path]) -> list[list[Camera]]:
        return [[seen[Copy(clip, name)] for clip in clips] for name in NAMES]

    def tally(title: str, sites: Iterable[Sequence[Camera]], *, in_turn: bool) -> None:
        found = [right for cameras in sites for right in verdicts(cameras, in_turn=in_turn)]
        row(title, len(found), sum(found))

    terrace = [(cameras, linked(cameras)) for cameras in copies(TERRACE)]
    row("Terrace", "IDF1")
    apart = (
        [{t.number: n * SPAN + t.number for t in c.tracklets} for n, c in enumerate(cameras)]
        for cameras, _ in terrace
    )
    row("Both, unlinked", spread(map(idf1, copies(TERRACE), apart, strict=True)))
    row("Both, linked", spread(itertools.starmap(idf1, terrace)))
    for index, clip in enumerate(TERRACE):
        row(
            clip.stem,
            spread(idf1([cameras[index]], [persons[index]]) for cameras, persons in terrace),
        )
    row("Links in all seven copies", "Made", "Right")
    tally("Terrace, in step", copies(TERRACE), in_turn=False)
    tally("Terrace, in turn", copies(TERRACE), in_turn=True)
    tally("Terrace, in turn, other people", map(halves, copies(TERRACE)), in_turn=True)
    tally("CAVIAR", copies(CAVIAR), in_turn=False)
    for title, in_turn in ("in step", False), ("in turn", True):
        pairs = (each for clips in itertools.combinations(PLACES, 2) for each in copies(clips))
        row(f"Unrelated places, {title}", sum(len(verdicts(p, in_turn=in_turn)) for p in pairs), 0)


if __name__ == "__main__":
    main()
