"""Records a picture as cameras do: small, out of focus, smeared, noisy and compressed."""

from fractions import Fraction

import av
import cv2
import numpy as np

from coopd.api import Image
from training.faces.canvas import Array, Canvas, soft, spread
from training.faces.sitters import SIZE

EYE_DISTANCE_PX = 52
"""On the canvas."""


def recorded(canvas: Canvas, pixels: Array, harshness: float) -> Image:
    """At any resolution up to the source's. At a `harshness` of 1, one fault can ruin a face."""

    def strength(share: float) -> float:
        return harshness * canvas.rng.random() * canvas.chance(share)

    if sigma := 6 * strength(0.3):
        pixels = cv2.GaussianBlur(pixels, (0, 0), sigma)
    if length := 36 * strength(0.25):
        pixels = cv2.filter2D(pixels, -1, _streak(length, canvas.between(0, np.pi)))
    least_px = 18 - 13 * harshness
    eyes_px = min(least_px * (100 / least_px) ** canvas.rng.random(), canvas.sitter.eye_distance_px)
    side = 2 * round(SIZE * min(eyes_px / EYE_DISTANCE_PX, 1) / 2)
    small: Array = cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA)
    small = small + (soft(small, 0) - small) * canvas.between(-1, 1)  # Sharpened, or smoothed.
    if canvas.chance(0.3):  # Noise reduction leaves skin waxy, and smears its colour.
        small = cv2.bilateralFilter(small, 5, canvas.between(0.02, 0.15), 3)
    grain = canvas.rng.standard_normal((side, side, 3), np.float32)
    grain = spread(grain[..., 0]) if canvas.chance(0.5) else grain
    small += grain * (canvas.between(0, 0.1) + 0.45 * strength(0.35)) ** 2
    image = np.asarray(cv2.convertScaleAbs(np.maximum(small, 0), alpha=255), np.uint8)
    if canvas.chance(0.2):
        return image
    loss = strength(1)
    return _h264(image, round(22 + 27 * loss)) if canvas.chance(0.6) else _jpeg(image, loss)


def _streak(length_px: float, angle_rad: float) -> Array:
    """The kernel of a straight motion blur."""
    reach = int(length_px / 2) + 1
    x, y = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    along = x * np.cos(angle_rad) + y * np.sin(angle_rad)
    across = x * np.sin(angle_rad) - y * np.cos(angle_rad)
    kernel = np.clip(1 - np.abs(across), 0, 1) * np.clip(length_px / 2 + 1 - np.abs(along), 0, 1)
    return np.asarray(kernel / kernel.sum(), np.float32)


def _jpeg(image: Image, loss: float) -> Image:
    quality = [cv2.IMWRITE_JPEG_QUALITY, round(95 * (4 / 95) ** loss)]
    _, data = cv2.imencode(".jpg", image[..., ::-1], quality)
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR_RGB), np.uint8)


def _h264(image: Image, quantiser: int) -> Image:
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    assert isinstance(encoder, av.VideoCodecContext)
    encoder.height, encoder.width = image.shape[:2]
    encoder.pix_fmt, encoder.time_base = "yuv420p", Fraction(1, 25)
    encoder.options = {"preset": "veryfast", "qp": str(quantiser), "threads": "1"}
    frame = av.VideoFrame.from_ndarray(image, format="rgb24")
    packets = [*encoder.encode(frame), *encoder.encode(None), None]
    [picture] = (each for packet in packets for each in decoder.decode(packet))
    return np.asarray(picture.to_ndarray(format="rgb24"), np.uint8)
