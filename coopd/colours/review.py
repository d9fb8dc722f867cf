"""The video with each person's number drawn on it, to write corrections by."""

from collections.abc import Iterable, Iterator, Mapping

from coopd.api import Box, Frame, Image
from coopd.export.drawing import AMBER, BLUE, GREEN, GREY, RED, VIOLET, Canvas

PALETTE = GREEN, RED, BLUE, AMBER, VIOLET, GREY


def numbered(
    frames: Iterable[Frame], boxes: Mapping[int, Mapping[int, Box]]
) -> Iterator[tuple[float, Image]]:
    """Each frame's time and picture, with the people's numbers and the frame's drawn on it."""
    for frame in frames:
        canvas = Canvas(frame)
        for person, box in boxes.get(frame.index, {}).items():
            colour = PALETTE[(person - 1) % len(PALETTE)]
            canvas.box(box, colour)
            canvas.label([str(person)], (box.x1, box.y1), colour)
        canvas.label([f"frame {frame.index + 1}"], (0, frame.size[1]), GREY)
        yield frame.time_s, canvas.image
