"""A tracklet: what a worker tells the linker about one passage. It must never reach the store."""

import base64
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from coopd.api.toolkit import Floats

Footprint = tuple[float, float, float, float]
"""A Unix time, then the x and y of the feet and the box's height, in heights of the picture."""


@dataclass(frozen=True)
class Tracklet:
    """A passage's mean appearance and floor path so far. Each report replaces the one before."""

    number: int
    """The passage's, within its stream."""
    identity: str
    """Shared by the passages that the stream's own tracker takes for one person."""
    started_at: float
    ended_at: float
    views: int
    """How many clear views its vectors are the mean of."""
    in_colour: bool
    vectors: dict[str, str] = field(repr=False)
    """`packed`, under `colours`, `body` or `face`."""
    path: list[Footprint] = field(repr=False)


def packed(vector: Floats) -> str:
    """A vector as base64 text of float16 values."""
    return base64.b64encode(vector.astype(np.float16).tobytes()).decode()


def unpacked(text: str) -> Floats:
    """The inverse of `packed`."""
    return np.frombuffer(base64.b64decode(text), np.float16).astype(np.float32)


def by_id(tracklets: Iterable[Tracklet], id_of: Callable[[int], int | None]) -> dict[int, Tracklet]:
    """The tracklets of stored passages, by id. `id_of` maps a passage's number to its id."""
    return {stored: each for each in tracklets if (stored := id_of(each.number))}
