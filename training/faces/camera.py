"""Turns a painted face, and lights and exposes it as a doorway might."""

from dataclasses import dataclass

import cv2
import numpy as np

from training.faces.canvas import Array, Canvas, X, Y, floats, spread, tinted
from training.faces.sitters import DEPTH_CELLS, SIZE

CELLS = (np.arange(DEPTH_CELLS) + 0.5) * SIZE / DEPTH_CELLS
TO_CAMERA = floats([0, 0, 1])


@dataclass(frozen=True)
class Viewpoint:
    """For each pixel of a turned and slightly reshaped face, where it is on the canvas."""

    x: Array
    y: Array

    @classmethod
    def random(cls, canvas: Canvas) -> Viewpoint:
        return cls(*_viewpoint(canvas))

    def of(self, layer: Array) -> Array:
        return cv2.remap(layer, self.x, self.y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def places(self, points: Array) -> Array:
        """Where points of the canvas are seen."""
        cells = [np.argmin((self.x - x) ** 2 + (self.y - y) ** 2) for x, y in points]
        return floats(np.divmod(cells, SIZE)[::-1]).T


def lit(canvas: Canvas) -> Array:
    """The canvas under a room's lamp and, often, the daylight of a door to one side or behind."""
    pixels = canvas.pixels * spread(_lamp(canvas, canvas.between(0.5, 1.6)))
    for _ in range(canvas.rng.choice(3, p=[0.5, 0.35, 0.15])):
        colour = np.exp(floats([-1, -0.6, 1]) * canvas.rng.normal(0.15, 0.2))
        diffuse, shine = _daylight(canvas)
        strength = canvas.between(0.5, 5)
        pixels += canvas.pixels * tinted(diffuse, colour * strength)
        pixels += tinted(shine, colour * strength * canvas.between(0, 0.4))
    return pixels


def _daylight(canvas: Canvas) -> tuple[Array, Array]:
    """Lambert's diffuse light and Blinn's highlight, from a grazing direction."""
    towards = floats(
        [int(canvas.rng.choice([-1, 1])), canvas.between(-1, 0.3), canvas.between(-0.7, 0.6)]
    )
    towards /= np.linalg.norm(towards)
    halfway = (towards + TO_CAMERA) / np.linalg.norm(towards + TO_CAMERA)
    normals = canvas.sitter.normals
    shine: Array = np.maximum(normals @ floats(halfway), 0) ** canvas.between(8, 50)
    diffuse, shine = (
        cv2.resize(x, (SIZE, SIZE)) for x in (np.maximum(normals @ towards, 0), shine)
    )
    patches = np.exp(canvas.clouds(12) * canvas.between(0, 0.4))
    return diffuse * patches, shine * patches


def _lamp(canvas: Canvas, hardness: float) -> Array:
    """Light from one side or above, with patches of shade and the shadow of the brow."""
    down, across = np.tanh(np.gradient(canvas.sitter.depth, SIZE / DEPTH_CELLS))
    facing = across * canvas.rng.normal(0, 0.35) + down * canvas.rng.normal(-0.1, 0.25)
    light: Array = cv2.resize(
        floats(facing * hardness), (SIZE, SIZE), interpolation=cv2.INTER_CUBIC
    )
    light += canvas.clouds(4) * canvas.between(0, 0.2)
    if canvas.chance(0.2):
        light -= np.clip(canvas.clouds(4) * canvas.between(2, 12), 0, 1) * canvas.between(0.2, 0.9)
    if canvas.chance(0.4):
        sockets = np.exp(-(((Y - canvas.points[168, 1] - 2) / canvas.between(7, 16)) ** 2))
        light -= sockets * canvas.between(0.1, 0.8)
    return np.exp(light)


def _viewpoint(canvas: Canvas) -> tuple[Array, Array]:
    depth = canvas.sitter.depth - np.median(canvas.sitter.depth[12:20, 12:20])
    yaw, pitch = np.clip(canvas.rng.laplace(0, (0.26, 0.15)), -0.95, 0.95)
    x: Array = cv2.resize(_unturned(depth, yaw), (SIZE, SIZE))
    y: Array = cv2.resize(np.ascontiguousarray(_unturned(depth.T, pitch).T), (SIZE, SIZE))
    x += canvas.clouds(5) * 1.5 + (X - SIZE / 2) * canvas.between(-0.12, 0.06)
    y += canvas.clouds(5) * 1.5
    if canvas.chance(0.3):  # A tight crop, whose edges the mesh's region repeats.
        margins = canvas.rng.uniform(38, 60, 4).astype(np.float32)
        rows = np.clip(np.arange(SIZE), margins[0], SIZE - margins[1] + 5).astype(int)
        columns = np.clip(np.arange(SIZE), margins[2], SIZE - margins[3]).astype(int)
        x, y = x[rows][:, columns], y[rows][:, columns]
    return (x[:, ::-1].copy(), y[:, ::-1].copy()) if canvas.chance(0.5) else (x, y)


def _unturned(depth: Array, angle_rad: float) -> Array:
    """Inverts a turn about the vertical axis, row by row. Nearer surfaces hide farther ones."""
    if angle_rad < 0:
        return np.ascontiguousarray(SIZE - _unturned(depth[:, ::-1], -angle_rad)[:, ::-1])
    turned = (CELLS - SIZE / 2) * np.cos(angle_rad) + depth * np.sin(angle_rad) + SIZE / 2
    visible = np.minimum.accumulate(turned[:, ::-1], axis=1)[:, ::-1]
    return floats([np.interp(CELLS, row, CELLS) for row in visible])


def exposed(canvas: Canvas, pixels: Array, harshness: float) -> Array:
    """With any colour cast, contrast and haze. The harsher, the more often black or burnt out."""
    if canvas.chance(0.2):  # Grey, or infrared, where skin is as bright as in the red channel.
        pixels = spread(pixels @ canvas.rng.dirichlet([4, 4, 1]).astype(np.float32))
    else:
        grey = spread(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
        pixels = grey + (pixels - grey) * canvas.between(0.4, 1.7)
        cast = canvas.rng.normal(0, 0.07, 3) + floats([-1, 0, 1]) * canvas.rng.normal(0, 0.13)
        pixels *= tinted(np.ones_like(X), np.exp(cast))
    level = float(np.percentile(pixels[60:160:4, 75:150:4].max(axis=2), 85)) + 1e-3
    contrast = float(np.exp(canvas.rng.normal(0.05, 0.25)))
    low, high = (0.15, 0.45) if canvas.chance(0.3) else (0.45, 1.05)
    if canvas.chance(0.16 * harshness):
        low, high = (0.04, 0.15) if canvas.chance(0.5) else (1.05, 2.8)
    pixels = cv2.pow(np.maximum(pixels, 1e-4) / level, contrast) * canvas.between(low, high)
    haze = canvas.between(0, 0.55) ** 2 * canvas.chance(0.35)
    return pixels * (1 - haze) + haze * canvas.between(0.4, 1)
