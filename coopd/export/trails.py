"""Where each passage was in every frame, including those that were not analysed."""

import itertools
import sys
from collections import defaultdict
from collections.abc import Container
from pathlib import Path

from coopd.api import Box
from coopd.tracking.results import TrackedFrame


class Trails:
    """Collects each passage's boxes, by frame index."""

    def __init__(self) -> None:
        self._boxes: defaultdict[int, dict[int, Box]] = defaultdict(dict)

    def add(self, tracked: TrackedFrame) -> None:
        """Record a frame's boxes, and follow its merges."""
        for absorbed, kept in tracked.merged:
            self._boxes[kept] = self._boxes.pop(absorbed, {}) | self._boxes[kept]
        for seen in tracked.sightings:
            self._boxes[seen.passage][tracked.frame.index] = seen.box

    def by_frame(
        self, passages: Container[int], within: range = range(sys.maxsize)
    ) -> dict[int, dict[int, Box]]:
        """For each frame index, counted from the range's start, those passages' boxes.

        Gaps are bridged in a straight line.
        """
        frames: defaultdict[int, dict[int, Box]] = defaultdict(dict)
        for passage, boxes in sorted(self._boxes.items()):
            if passage not in passages or not boxes:
                continue
            seen = sorted(boxes)
            for start, stop in itertools.pairwise([*seen, seen[-1] + 1]):
                for index in range(max(start, within.start), min(stop, within.stop)):
                    share, aim = (index - start) / (stop - start), boxes.get(stop, boxes[start])
                    frames[index - within.start][passage] = boxes[start].towards(aim, share)
        return dict(sorted(frames.items()))


def write_mot(path: Path, frames: dict[int, dict[int, Box]]) -> None:
    """Write MOTChallenge rows: frames count from 1, and each box's key is its id."""
    with path.open("w", encoding="ascii") as file:
        for index, boxes in frames.items():
            for passage, box in boxes.items():
                place = f"{box.x1:.1f},{box.y1:.1f},{box.width:.1f},{box.height:.1f}"
                file.write(f"{index + 1},{passage},{place},1,-1,-1,-1\n")
