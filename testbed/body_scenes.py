"""Clips composed from real footage, for the cases that the evaluation data lacks."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from coopd.api import Frame, Image, Point, View
from testbed.data import VIDEO
from testbed.rig import excerpt

WIDTH, HEIGHT = 640, 480
CAMERA_HEIGHT_M = 1.4
HORIZON_PX = 160
FPS = 25
FOREGROUND = 28
"""Grey levels from the background."""


@dataclass(frozen=True)
class Figure:
    """A whole number of steps of someone who can be cut out of a 25 fps clip."""

    video: Path
    start_s: float
    end_s: float

    def cut_out(self) -> tuple[Image, list[Image]]:
        """The empty scene, and the person in each frame as RGBA."""
        scene = np.median(list(excerpt(self.video, 0, 10))[::4], axis=0).astype(np.uint8)
        sprites = []
        for picture in excerpt(self.video, self.start_s, self.end_s):
            differs = (cv2.absdiff(picture, scene).max(axis=2) > FOREGROUND).astype(np.uint8)
            mask = cv2.dilate(differs, np.ones((3, 3), np.uint8))
            _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
            largest = 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
            x, y, width, height, _ = stats[largest]
            rgba = np.dstack([picture, (labels == largest).astype(np.uint8) * 255])
            sprites.append(rgba[y : y + height, x : x + width])
        return scene, sprites


RUNNER = Figure(VIDEO / "gait/weizmann/daria_run.mp4", 0.3, 1.1)
WALKER = Figure(VIDEO / "gait/kth/person07_walking_d2_uncomp.avi", 1.5, 2.55)


def focal_px(fov_deg: float) -> float:
    return WIDTH / 2 / math.tan(math.radians(fov_deg) / 2)


def staged(
    figure: Figure,
    start_m: Point,
    end_m: Point,
    speed_mps: float,
    stature_m: float = 1.7,
    tempo: float = 1.0,
    fov_deg: float = View.fov_deg,
) -> Iterator[Frame]:
    """A figure crosses the floor in true perspective. Places are across, and from the camera."""
    scene, sprites = figure.cut_out()
    backdrop = np.asarray(cv2.resize(scene, (WIDTH, HEIGHT)), np.uint8)
    tall_px = max(len(sprite) for sprite in sprites)
    count = round(math.dist(start_m, end_m) / speed_mps * FPS)

    def pictures() -> Iterator[Image]:
        yield from [backdrop] * FPS
        for index, (across_m, range_m) in enumerate(np.linspace(start_m, end_m, count)):
            sprite = sprites[round(index * tempo) % len(sprites)]
            px_per_m = focal_px(fov_deg) / range_m
            scale = stature_m * px_per_m / tall_px
            left = WIDTH / 2 + across_m * px_per_m - scale * sprite.shape[1] / 2
            top = HORIZON_PX + (CAMERA_HEIGHT_M - stature_m) * px_per_m
            placing = np.array([[scale, 0, left], [0, scale, top]])
            placed = cv2.warpAffine(sprite, placing, (WIDTH, HEIGHT))
            alpha = placed[..., 3].astype(np.float32) / 255
            yield np.asarray(cv2.blendLinear(placed[..., :3].copy(), backdrop, alpha, 1 - alpha))

    return _played(pictures(), FPS)


def walker_through(fov_deg: float, route: str, speed_mps: float) -> Iterator[Frame]:
    """Whatever the lens, they are between a fifth and three quarters of the picture tall."""
    near_m, far_m = (1.7 * focal_px(fov_deg) / HEIGHT / share for share in (0.75, 0.2))
    routes = {
        "toward": ((0.0, far_m), (0.0, near_m)),
        "away": ((0.0, near_m), (0.0, far_m)),
        "diagonal": ((-3.0, far_m), (1.0, near_m)),
        "across": ((-3.5, 2 * near_m), (3.5, 2 * near_m)),
    }
    return staged(WALKER, *routes[route], speed_mps, fov_deg=fov_deg)


def lying_then_rising(video: Path, landed_s: float, lying_s: float, fps: float) -> Iterator[Frame]:
    """A fall, its last picture held under sensor noise, then the fall backwards."""
    fall = list(excerpt(video, 0, landed_s))
    held = itertools.islice(_noisy(fall[-1]), round(lying_s * fps))
    return _played(itertools.chain(fall, held, fall[::-1]), fps)


def waiting_under_the_camera() -> Iterator[Frame]:
    """Someone comes up to a high camera, and stands with only head and shoulders in view."""
    walk = list(excerpt(VIDEO / "zone/intel/worker-zone-detection.from-gif.mp4", 0, 5))[::-1]
    return _played(itertools.chain(walk, itertools.islice(_noisy(walk[-1]), 75)), 15)


def at_rate(frames: Iterable[Frame], fps: float) -> Iterator[Frame]:
    """What a slower camera would have seen."""
    ticks = itertools.groupby(frames, lambda frame: math.floor(frame.time_s * fps + 1e-3))
    return (next(group) for _, group in ticks)


def mirrored(frames: Iterable[Frame]) -> Iterator[Frame]:
    return (Frame.of(f.rgb()[:, ::-1].copy(), f.index, f.time_s) for f in frames)


def _noisy(picture: Image) -> Iterator[Image]:
    noises = np.random.default_rng(0).normal(0, 2, (7, *picture.shape))
    return itertools.cycle(np.clip(picture + noises, 0, 255).astype(np.uint8))


def _played(pictures: Iterable[Image], fps: float) -> Iterator[Frame]:
    return (Frame.of(picture, index, index / fps) for index, picture in enumerate(pictures))


SCENES: dict[str, tuple[Callable[[], Iterator[Frame]], list[str]]] = {
    "runner, straight at the camera": (
        lambda: staged(RUNNER, (0, 12), (0, 2.5), 3.0),
        ["running"],
    ),
    "runner, straight away, the lens stated": (
        lambda: staged(RUNNER, (0, 2.5), (0, 12), 3.0),
        ["running"],
    ),
    "child walking across": (lambda: staged(WALKER, (-3, 4.5), (3, 4.5), 1.5, 1.1, 1.4), []),
    "child walking at the camera": (lambda: staged(WALKER, (0, 8), (0, 2.5), 1.5, 1.1, 1.4), []),
    "lying for 60 s, then rising": (
        lambda: lying_then_rising(VIDEO / "falls/urfall/fall-11-cam0.mp4", 4.4, 60, 30),
        ["person_down"],
    ),
    "waiting under a high camera": (waiting_under_the_camera, []),
}
"""Each scene, and all the gait events that it should give."""
