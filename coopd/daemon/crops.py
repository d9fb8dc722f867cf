"""Face crops on their way from a camera to a sink, which never touch the disk."""

import threading
from collections.abc import Iterable
from dataclasses import replace

from coopd.records import Record, ShotOffer

HOLD_S = 10.0
"""A sink that asks later sends `shot_ready` without the picture."""
MAX_HELD = 200


class CropShelf:
    """Any thread may use it."""

    def __init__(self) -> None:
        self._offers: dict[tuple[int, int], ShotOffer] = {}

    def hold(self, stream: int, records: Iterable[Record]) -> None:
        for offer in (record for record in records if isinstance(record, ShotOffer)):
            if offer.first and offer.jpeg_base64 and len(self._offers) < MAX_HELD:
                key = stream, offer.passage
                self._offers[key] = offer
                timer = threading.Timer(HOLD_S, self._offers.pop, [key, None])
                timer.daemon = True
                timer.start()

    def find(self, stream: int, number: int) -> ShotOffer | None:
        return self._offers.get((stream, number))


def without_crops(records: Iterable[Record]) -> list[Record]:
    return [replace(r, jpeg_base64=None) if isinstance(r, ShotOffer) else r for r in records]
