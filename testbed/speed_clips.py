"""Clips of the sizes that real cameras give, composed from the labelled ones and kept in build/."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from coopd.api import Image, Size
from coopd.export.video import write_video
from testbed.clips import ONE_BY_ONE, TUD_CAMPUS
from testbed.data import ROOT
from testbed.rig import excerpt

FOLDER = ROOT / "build" / "clips"
HD, FULL_HD = (1280, 720), (1920, 1080)


def composed(rate_hz: int) -> Callable[[Callable[[], Iterable[Image]]], Callable[[], Path]]:
    """Turns a function that yields pictures into one that gives their file."""

    def decorate(pictures: Callable[[], Iterable[Image]]) -> Callable[[], Path]:
        @functools.wraps(pictures)
        def file() -> Path:
            path = FOLDER / f"{pictures.__name__}.mp4"
            if not path.exists():
                FOLDER.mkdir(parents=True, exist_ok=True)
                write_video(path, ((i / rate_hz, p) for i, p in enumerate(pictures())), rate_hz)
            return path

        return file

    return decorate


def to_and_fro(pictures: Sequence[Image], count: int, size: Size) -> Iterator[Image]:
    for picture in itertools.islice(itertools.cycle([*pictures, *pictures[-2:0:-1]]), count):
        yield np.asarray(cv2.resize(picture, size), np.uint8)


@composed(30)
def crowd() -> Iterator[Image]:
    """Twelve seconds of five or six large, near people crossing, in 1080p."""
    return to_and_fro([p[120:] for p in excerpt(TUD_CAMPUS, 0, 3)], 360, FULL_HD)


@composed(25)
def ten_people() -> Iterator[Image]:
    """The same street twice, side by side and out of step."""
    street = list(excerpt(TUD_CAMPUS, 0, 3))
    both = [np.hstack([a, b[:, ::-1]]) for a, b in zip(street, street[::-1], strict=True)]
    return to_and_fro(both, 300, (1920, 720))


@composed(30)
def still() -> Iterator[Image]:
    """A minute of an empty room in 1080p, with a sensor's grain."""
    [room] = to_and_fro(list(excerpt(ONE_BY_ONE, 0, 0.05, side_px=768)), 1, FULL_HD)
    grain = np.random.default_rng(0).normal(0, 2.5, (7, *room.shape[:2], 1))
    return itertools.islice(itertools.cycle(np.clip(room + grain, 0, 255).astype(np.uint8)), 1800)


def street_720p(seconds: int) -> Iterator[Image]:
    """Three to six people in view throughout, at 15 frames a second."""
    street = [picture[120:] for picture in excerpt(TUD_CAMPUS, 0, 3)]
    return to_and_fro([street[i * 5 // 3] for i in range(len(street) * 3 // 5)], 15 * seconds, HD)


@composed(15)
def short() -> Iterator[Image]:
    return street_720p(20)


@composed(15)
def ten_times_as_long() -> Iterator[Image]:
    return street_720p(200)
