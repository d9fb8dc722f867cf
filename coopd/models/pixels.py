"""The ways in which networks expect pixels to be normalised."""

from dataclasses import dataclass

import numpy as np

from coopd.api.toolkit import Floats


@dataclass(frozen=True, eq=False)
class Pixels:
    """A normalisation: the network takes (byte - mean) / spread, for red, green and blue."""

    mean: Floats
    spread: Floats


IMAGENET = Pixels(
    np.array([0.485, 0.456, 0.406], np.float32) * 255,
    np.array([0.229, 0.224, 0.225], np.float32) * 255,
)
SIGNED = Pixels(np.full(3, 127.5, np.float32), np.full(3, 127.5, np.float32))
"""From -1 to 1."""
