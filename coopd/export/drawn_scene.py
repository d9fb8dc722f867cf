"""A drawn street with two people walking, for timing a box that has no footage yet."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from coopd.api import Image, Point
from coopd.export.drawing import Colour

WIDTH, HEIGHT, RATE_HZ = 1280, 720, 15
SKIN, HAIR, TROUSERS, SHOES = (205, 155, 125), (50, 35, 25), (40, 50, 85), (25, 25, 25)
STEPS_PER_S = 1.8


def drawn_scene(seconds: float) -> Iterator[tuple[float, Image]]:
    """Each frame's time and picture. Grain gives the decoder a real camera's work."""
    street = np.full((HEIGHT, WIDTH, 3), (175, 160, 145), np.uint8)
    street[HEIGHT // 2 :] = 125, 125, 128
    grains = np.random.default_rng(0).integers(0, 6, (4, HEIGHT, WIDTH, 1), np.uint8)
    for index in range(round(seconds * RATE_HZ)):
        time_s, picture = index / RATE_HZ, street.copy()
        # There and back, so that both stay in view.
        along = abs(time_s / 4 % 2 - 1)
        _walker(picture, (200 + 880 * along, 560), 330, (160, 45, 45), time_s)
        _walker(picture, (1080 - 880 * along, 680), 420, (45, 110, 75), time_s + 0.3)
        yield time_s, picture + grains[index % len(grains)]


def _walker(picture: Image, foot: Point, height: float, shirt: Colour, time_s: float) -> None:
    def stroke(colour: Colour, width: float, *joints: Point) -> None:
        """Joints are in body heights, across and up from between the feet."""
        line = np.array([(foot[0] + x * height, foot[1] - y * height) for x, y in joints], np.int32)
        cv2.polylines(picture, [line], False, colour, round(width * height), cv2.LINE_AA)

    for side in -1, 1:
        swing = side * math.sin(math.pi * STEPS_PER_S * time_s)
        ankle = 0.03 * side + 0.15 * swing, 0.03
        hand = 0.12 * side - 0.08 * swing, 0.47
        stroke(TROUSERS, 0.08, (0.04 * side, 0.5), (0.04 * side + 0.09 * swing, 0.27), ankle)
        stroke(SHOES, 0.045, (ankle[0], 0.01), (ankle[0] + 0.05, 0.01))
        stroke(SKIN, 0.04, (0.125 * side - 0.03 * swing, 0.64), hand)
        stroke(shirt, 0.055, (0.09 * side, 0.79), (0.125 * side - 0.03 * swing, 0.64))
        stroke(shirt, 0.1, (0.045 * side, 0.78), (0.035 * side, 0.53))
    stroke(SKIN, 0.045, (0, 0.82), (0, 0.9))
    stroke(HAIR, 0.1, (0, 0.94), (0, 0.95))
    stroke(SKIN, 0.085, (0, 0.895), (0, 0.925))
    for side in -1, 1:
        stroke(HAIR, 0.008, (0.012 * side, 0.925), (0.024 * side, 0.925))
