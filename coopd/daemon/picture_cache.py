"""Pictures that are held in memory for a while, and never touch the disk."""

import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from coopd.records import Record, ShotOffer

CROP_S = 10.0
"""A sink that asks later sends `shot_ready` without the picture."""
MAX_HELD = 200


class PictureCache[T]:
    """A cache whose items expire. Any thread may use it."""

    def __init__(self) -> None:
        self._items: dict[int, tuple[float, T]] = {}
        self.mutex = threading.RLock()

    def hold(self, key: int, item: T | None, for_s: float) -> None:
        """Set a key's item, or drop it with `None`. If full, the nearest to expiring goes."""
        with self.mutex:
            self._items.pop(key, None)
            if item is not None:
                self._items[key] = time.monotonic() + for_s, item
            if len(self._items) > MAX_HELD:
                del self._items[min(self._items, key=lambda each: self._items[each][0])]

    def expire(self) -> None:
        """Drop expired items. Call it often: it is what keeps faces from staying in memory."""
        with self.mutex:
            now = time.monotonic()
            self._items = {key: held for key, held in self._items.items() if held[0] > now}

    def clear(self) -> None:
        with self.mutex:
            self._items = {}

    def find(self, key: int) -> T | None:
        """A key's item, unless it has expired."""
        self.expire()
        held = self._items.get(key)
        return held[1] if held else None


@dataclass(frozen=True)
class PictureCaches:
    """All the pictures that the daemon holds for sinks and commands."""

    crops: PictureCache[ShotOffer] = field(default_factory=PictureCache)
    """Each passage's latest offer, by the passage's id."""
    stills: PictureCache[str] = field(default_factory=PictureCache)
    """JPEGs in base64, by the event's id."""
    urgent_stills: PictureCache[str] = field(default_factory=PictureCache)
    """The same for urgent events, kept apart so that a flood of others cannot evict them."""

    def __iter__(self) -> Iterator[PictureCache[Any]]:
        return iter((self.crops, self.stills, self.urgent_stills))

    def clear(self) -> None:
        for cache in self:
            cache.clear()

    def still(self, event_id: int) -> str | None:
        """An event's JPEG in base64, from either cache of stills."""
        return self.urgent_stills.find(event_id) or self.stills.find(event_id)


def without_crops(records: Iterable[Record]) -> list[Record]:
    """The records with their face crops removed."""
    return [replace(r, jpeg_base64=None) if isinstance(r, ShotOffer) else r for r in records]
