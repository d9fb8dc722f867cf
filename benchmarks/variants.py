"""Labelled clips changed in ways that keep their labels true, as a guard against overfitting."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from benchmarks.models import read_truth
from coopd.api import Box, Frame, Image, Size
from coopd.export.trails import write_mot
from coopd.export.video import write_video
from coopd.sources.decode import read_frames

ABSENT_FRAMES = 5
"""Whoever is out of a crop for longer returns under a new id, as in the original labels."""


def truth_of(clip: Path) -> Path:
    return clip.with_suffix(".gt.txt")


@dataclass(frozen=True)
class Variant:
    source: Path
    mirrored: bool = False
    backwards: bool = False
    every: int = 1
    """Keep one frame in this many."""
    crop: Box | None = None
    size: Size | None = None

    def write(self, target: Path) -> None:
        """The changed clip, with its changed boxes beside it."""
        frames = list(read_frames(self.source))[:: self.every]
        step_s = frames[1].time_s
        frames = frames[::-1] if self.backwards else frames
        crop = self.crop or Box(0, 0, *frames[0].size)
        size = self.size or (round(crop.width), round(crop.height))
        write_mot(truth_of(target), dict(enumerate(self._boxes(frames, crop, size))))

        def pictures() -> Iterator[tuple[float, Image]]:
            for index in range(len(frames)):
                picture = frames.pop(0).crop(crop)[:, :: -1 if self.mirrored else 1]
                yield index * step_s, np.asarray(cv2.resize(picture, size), np.uint8)

        write_video(target, pictures(), 1 / step_s)

    def _boxes(self, frames: Sequence[Frame], crop: Box, size: Size) -> Iterator[dict[int, Box]]:
        truth = read_truth(self.source)
        last_seen: dict[int, int] = {}
        returns = Counter[int]()
        for index, frame in enumerate(frames):
            boxes = {}
            for who, box in truth[frame.index + 1].items():
                if self.crop is None or box.covered_by(crop) >= 0.5:
                    returns[who] += index - last_seen.get(who, index) > ABSENT_FRAMES
                    last_seen[who] = index
                    boxes[who + 1000 * returns[who]] = self._placed(box, crop, size)
            yield boxes

    def _placed(self, box: Box, crop: Box, size: Size) -> Box:
        across, down = size[0] / crop.width, size[1] / crop.height
        x = crop.x2 - box.centre[0] if self.mirrored else box.centre[0] - crop.x1
        centre = x * across, (box.centre[1] - crop.y1) * down
        return Box.around(centre, box.width * across, box.height * down)
