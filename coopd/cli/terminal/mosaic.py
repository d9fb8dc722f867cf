"""A picture in a terminal: each character is two pixels, one above the other."""

import cv2
from rich.color import Color
from rich.style import Style
from rich.text import Text

from coopd.api import Image


def mosaic(rgb: Image, columns: int, rows: int) -> Text:
    """Draw a picture in half-block characters, as large as fits in `columns` by `rows`."""
    scale = min(columns / rgb.shape[1], 2 * rows / rgb.shape[0])
    width, lines = max(int(rgb.shape[1] * scale), 1), max(int(rgb.shape[0] * scale / 2), 1)
    pixels = cv2.resize(rgb, (width, 2 * lines), interpolation=cv2.INTER_AREA).tolist()

    def cell(upper: list[int], lower: list[int]) -> tuple[str, Style]:
        return "▀", Style.from_color(Color.from_rgb(*upper), Color.from_rgb(*lower))

    pairs = zip(pixels[::2], pixels[1::2], strict=True)
    return Text("\n").join(Text.assemble(*map(cell, *pair, strict=True)) for pair in pairs)
