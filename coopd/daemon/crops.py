"""Face crops on their way from a camera to a sink, which never touch the disk."""

import threading
import time
from collections.abc import Iterable
from dataclasses import replace

from coopd.records import Record, ShotOffer

HOLD_S = 10.0
"""A sink that asks later sends `shot_ready` without the picture."""
MAX_HELD = 200


class CropShelf:
    """Each passage's latest offer, by the passage's id. Any thread may use it."""

    def __init__(self) -> None:
        self._offers: dict[int, tuple[float, ShotOffer]] = {}
        self.mutex = threading.RLock()

    def hold(self, passage_id: int, offer: ShotOffer) -> None:
        with self.mutex:
            self._offers.pop(passage_id, None)
            if offer.jpeg_base64 and len(self._offers) < MAX_HELD:
                self._offers[passage_id] = time.monotonic() + HOLD_S, offer

    def expire(self) -> None:
        """Call it often: it is what keeps faces from staying in memory."""
        with self.mutex:
            now = time.monotonic()
            self._offers = {key: held for key, held in self._offers.items() if held[0] > now}

    def find(self, passage_id: int) -> ShotOffer | None:
        self.expire()
        held = self._offers.get(passage_id)
        return held[1] if held else None


def without_crops(records: Iterable[Record]) -> list[Record]:
    return [replace(r, jpeg_base64=None) if isinstance(r, ShotOffer) else r for r in records]
