"""Turns a painted face, lights it, and photographs it badly."""

import cv2
import numpy as np

from coopd.api import Image
from training.faces.canvas import Array, Canvas, X, Y, floats, soft, spread, tinted
from training.faces.sitters import DEPTH_CELLS, SIZE

EYE_DISTANCE_PX = 52
"""On the canvas."""
CELLS = (np.arange(DEPTH_CELLS) + 0.5) * SIZE / DEPTH_CELLS


def photograph(canvas: Canvas) -> tuple[Image, Array]:
    """The picture, and which of its pixels are covered."""
    _light(canvas)
    x, y = _viewpoint(canvas)
    pixels, cover = (
        cv2.remap(layer, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        for layer in (canvas.pixels, canvas.cover)
    )
    return _record(canvas, _expose(canvas, pixels)), cover


def _light(canvas: Canvas) -> None:
    """A lamp to one side or above, patches of shade, and the shadow of the brow."""
    down, across = np.gradient(canvas.sitter.depth, SIZE / DEPTH_CELLS)
    facing = np.tanh(across) * canvas.rng.normal(0, 0.35) + np.tanh(down) * canvas.rng.normal(
        -0.1, 0.3
    )
    light = cv2.resize(facing.astype(np.float32), (SIZE, SIZE), interpolation=cv2.INTER_CUBIC)
    light += canvas.clouds(4) * canvas.between(0, 0.2)
    if canvas.chance(0.2):
        light -= np.clip(canvas.clouds(4) * canvas.between(2, 12), 0, 1) * canvas.between(0.2, 0.9)
    if canvas.chance(0.3):
        sockets = np.exp(-(((Y - canvas.points[168, 1] - 2) / canvas.between(7, 16)) ** 2))
        light -= sockets * canvas.between(0.1, 0.8)
    canvas.shade(np.exp(light))


def _viewpoint(canvas: Canvas) -> tuple[Array, Array]:
    """For each pixel of a turned and slightly reshaped face, where it is on the canvas."""
    depth = canvas.sitter.depth - np.median(canvas.sitter.depth[12:20, 12:20])
    yaw, pitch = np.clip(canvas.rng.normal(0, (0.35, 0.17)), -0.85, 0.85)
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


def _expose(canvas: Canvas, pixels: Array) -> Array:
    if canvas.chance(0.25):  # Grey, or infrared, where skin is as bright as in the red channel.
        pixels = spread(pixels @ canvas.rng.dirichlet([4, 4, 1]).astype(np.float32))
    else:
        grey = spread(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
        pixels = grey + (pixels - grey) * canvas.between(0.4, 1.7)
        pixels *= tinted(np.ones_like(X), np.exp(canvas.rng.normal(0, 0.09, 3)))
    level = float(np.percentile(pixels[60:160:4, 75:150:4].max(axis=2), 85)) + 1e-3
    contrast = float(np.exp(canvas.rng.normal(0.1, 0.25)))
    wanted = canvas.between(0.1, 0.45) if canvas.chance(0.25) else canvas.between(0.45, 1.05)
    pixels = cv2.pow(np.maximum(pixels, 1e-4) / level, contrast) * wanted
    haze = canvas.between(0, 0.3) * canvas.chance(0.3)
    return pixels * (1 - haze) + haze * canvas.between(0.4, 1)


def _record(canvas: Canvas, pixels: Array) -> Image:
    """At any resolution up to the source's, with blur, noise and compression."""
    wanted_px = canvas.between(13, 32) if canvas.chance(0.4) else canvas.between(32, 75)
    side = round(
        SIZE * min(wanted_px, canvas.sitter.eye_distance_px, EYE_DISTANCE_PX) / EYE_DISTANCE_PX
    )
    small: Array = cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA)
    small = soft(small, 0) if canvas.chance(0.2) else small
    small = small + (soft(small, 0) - small) * canvas.between(-1, 1)
    small += spread(
        canvas.rng.standard_normal((side, side), np.float32) * canvas.between(0, 0.14) ** 2
    )
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(canvas.between(35, 98))]
    _, jpeg = cv2.imencode(".jpg", cv2.convertScaleAbs(np.maximum(small, 0), alpha=255), quality)
    return np.asarray(cv2.resize(np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR)), (SIZE, SIZE)))
