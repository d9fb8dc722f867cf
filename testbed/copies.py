"""Clips changed in ways that keep their labels true, so that no figure rests on one run."""

import functools
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from coopd.api import Box, Frame, Image, Size
from coopd.sources.decode import read_frames
from coopd.sources.footage import describe
from testbed.data import ROOT, VIDEO
from testbed.labels import Truth

FOLDER = ROOT / "build" / "copies"
LONGEST_DELAY_SHARE = 0.1
"""Of a clip's length, so that a short one keeps its action."""


@dataclass(frozen=True)
class Change:
    mirrored: bool = False
    later_s: float = 0.0
    """Each copy starts at another moment, so that the detector sees other frames."""
    rate: float = 1.0
    scale: float = 1.0
    crf: int = 20
    """x264's quality. Recorders are near 30."""
    gain: float = 1.0
    noise_levels: float = 0.0


CHANGES = {
    "mirrored": Change(mirrored=True),
    "later": Change(later_s=5.1),
    "slower": Change(later_s=0.3, rate=2 / 3),
    "smaller": Change(mirrored=True, later_s=0.2, scale=0.75),
    "coarser": Change(later_s=0.45, scale=1.25, crf=32),
    "darker": Change(mirrored=True, later_s=0.7, gain=0.6, noise_levels=4),
}
ORIGINAL = "original"


@dataclass(frozen=True)
class Copy:
    source: Path
    name: str

    @property
    def change(self) -> Change:
        return CHANGES.get(self.name, Change())

    @property
    def label(self) -> str:
        root = VIDEO if self.source.is_relative_to(VIDEO) else VIDEO.parent
        return f"{'-'.join(self.source.relative_to(root).with_suffix('').parts)}.{self.name}"

    @property
    def rate_hz(self) -> float:
        return _shape(self.source)[1] * self.change.rate

    @property
    def duration_s(self) -> float:
        return len(self._indexes()) / self.rate_hz

    def file(self) -> Path:
        """The copy's video, written on first use."""
        if self.name == ORIGINAL:
            return self.source
        path = FOLDER / f"{self.label}.mp4"
        if not path.exists():
            FOLDER.mkdir(parents=True, exist_ok=True)
            self._write(partial := path.with_suffix(".part"))
            partial.rename(path)
        return path

    def labels(self, truth: Truth) -> Truth:
        """The source's labels under the copy's frame numbers, still in the source's pixels."""
        return {n: truth.get(index + 1, {}) for n, index in enumerate(self._indexes(), start=1)}

    def restored(self, tracks: Mapping[int, Mapping[int, Box]]) -> Truth:
        """Boxes by the copy's frame index, as boxes that can be compared with `labels`."""
        widths = self._size()[0], _shape(self.source)[2][0]
        return {
            index + 1: {who: self._moved(box, *widths) for who, box in boxes.items()}
            for index, boxes in tracks.items()
        }

    def placed(self, truth: Truth) -> list[list[Box]]:
        """The source's labelled boxes in each of the copy's frames, in its own pixels."""
        widths = _shape(self.source)[2][0], self._size()[0]
        frames = self.labels(truth).values()
        return [[self._moved(box, *widths) for box in boxes.values()] for boxes in frames]

    def _moved(self, box: Box, from_px: int, to_px: int) -> Box:
        """Between pictures of two widths, of which one is the source's and one the copy's."""
        x1, y1, x2, y2 = (edge * to_px / from_px for edge in box.xyxy)
        return Box(to_px - x2, y1, to_px - x1, y2) if self.change.mirrored else Box(x1, y1, x2, y2)

    def _indexes(self) -> list[int]:
        """The source's frame that each of the copy's shows."""
        count, rate_hz, _ = _shape(self.source)
        first = math.ceil(min(self.change.later_s * rate_hz, LONGEST_DELAY_SHARE * count))
        return [int(index) for index in np.arange(first, count, 1 / self.change.rate)]

    def _size(self) -> Size:
        width, height = (2 * round(side * self.change.scale / 2) for side in _shape(self.source)[2])
        return (width, height) if self.name != ORIGINAL else _shape(self.source)[2]

    def _pictures(self) -> Iterator[Image]:
        change, wanted, size = self.change, set(self._indexes()), self._size()
        noise = np.empty((*size[::-1], 3), np.int16)
        cv2.setRNGSeed(0)
        for frame in read_frames(self.source):
            if frame.index in wanted:
                picture = frame.rgb(size)[:, :: -1 if change.mirrored else 1]
                if change.noise_levels:
                    cv2.randn(noise, np.zeros(3), np.full(3, change.noise_levels))
                    picture = np.asarray(
                        cv2.addWeighted(picture, change.gain, noise, 1, 0, dtype=cv2.CV_8U)
                    )
                yield np.ascontiguousarray(picture)

    def _write(self, path: Path) -> None:
        rate = Fraction(self.rate_hz).limit_denominator(1001)
        options = {"preset": "superfast", "crf": str(self.change.crf), "threads": "1"}
        with av.open(path, "w", "mp4") as video:
            stream = video.add_stream("h264", rate=rate, options=options)
            stream.cctx.width, stream.cctx.height = self._size()
            for picture in self._pictures():
                video.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
            video.mux(stream.encode(None))


@functools.cache
def _shape(source: Path) -> tuple[int, float, Size]:
    """A clip's number of frames, their rate and their size."""
    footage = describe(source, None)
    return footage.frames, footage.frames / footage.duration_s, next(read_frames(source)).size


def with_masks(frame: Frame, faces: Iterable[Box]) -> Frame:
    """The frame with a pale blue oval over the nose and mouth of each face."""
    picture = frame.rgb().copy()
    for face in faces:
        mask = (face.centre[0], face.y1 + 0.76 * face.height), (face.width, face.height / 2), 0
        cv2.ellipse(picture, mask, (110, 135, 160), cv2.FILLED)
    return Frame.of(picture, frame.index, frame.time_s)
