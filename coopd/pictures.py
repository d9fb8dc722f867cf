"""Reads, writes, encodes and decodes still pictures."""

from pathlib import Path

import cv2
import numpy as np

from coopd.api import Image
from coopd.errors import CoopdError
from coopd.private_file import write_private

MAX_BYTES = 256 << 20


def read_picture(path: Path) -> Image:
    """Read a picture file as RGB, turned upright by its EXIF tag."""
    try:
        if path.stat().st_size > MAX_BYTES or not path.is_file():
            raise CoopdError(f"{path}: not a picture file of up to 256 MiB")
        data = np.frombuffer(path.read_bytes(), np.uint8)
        rgb = cv2.imdecode(data, cv2.IMREAD_COLOR_RGB) if data.size else None
    except OSError as error:
        raise CoopdError(f"{path}: {error.strerror}") from error
    except cv2.error as error:
        raise CoopdError(f"{path}: the picture is damaged, or over 120 megapixels") from error
    if rgb is None:
        raise CoopdError(f"{path}: not a picture that can be read, such as JPEG, PNG or WebP")
    return np.asarray(rgb, np.uint8)


def write_picture(path: Path, rgb: Image) -> None:
    """Write a JPEG or PNG, by the path's suffix, that only its owner can read."""
    if path.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise CoopdError(f"{path}: a picture's name should end in .jpg or .png")
    write_private(path, _encoded(rgb, path.suffix))


def jpeg_bytes(rgb: Image) -> bytes:
    """Encode an RGB picture as JPEG."""
    return _encoded(rgb, ".jpg")


def decoded(jpeg: bytes) -> Image:
    """Decode to RGB a JPEG that coopd itself encoded. Nothing is checked."""
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB), np.uint8)


def _encoded(rgb: Image, suffix: str) -> bytes:
    return cv2.imencode(suffix, cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes()
