"""The re-identification gallery: people who left lately, so that they keep their `person`.

It belongs to one stream and is never written to disk. A match must be clear, and lead the next
best. Under infrared, only a face can match.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from coopd.config.tracking import TrackingConfig
from coopd.tracking.parameters import Parameters
from coopd.tracking.reid import ReidModel
from coopd.tracking.scorer import Descriptor


@dataclass(frozen=True)
class Departure:
    """The appearance descriptors of someone who left, and when they left."""

    descriptors: Sequence[Descriptor]
    time_s: float


class Gallery:
    """Recent departures by `person`, limited in number and in age."""

    def __init__(self, config: TrackingConfig, reid: ReidModel, parameters: Parameters) -> None:
        self._config, self._reid, self._p = config, reid, parameters
        self._departures: dict[int, Departure] = {}

    def remember(self, person: int, departure: Departure) -> None:
        """Add a departure, dropping the oldest if the gallery is full."""
        self._departures[person] = departure
        if len(self._departures) > self._config.gallery_size:
            del self._departures[next(iter(self._departures))]

    def withdraw(self, person: int | None) -> None:
        """Remove a person who is back in view."""
        if person is not None:
            self._departures.pop(person, None)

    def forget(self, time_s: float) -> None:
        """Drop the departures that are older than `forget_after_s`."""
        oldest_s = time_s - self._config.forget_after_s
        self._departures = {p: d for p, d in self._departures.items() if d.time_s > oldest_s}

    def claim(
        self, views: Sequence[Descriptor], arrived_s: float
    ) -> tuple[int, Sequence[Descriptor]] | None:
        """Remove and return the person whom a newcomer clearly matches, with their descriptors."""
        ranked = []
        for person, gone in self._departures.items():
            if gone.time_s < arrived_s:
                clothes = views[-1].in_colour and gone.descriptors[-1].in_colour
                log_odds = self._reid.log_odds(views, gone.descriptors, clothes=clothes)
                ranked.append((log_odds, person))
        ranked.sort(reverse=True)
        # Black clothes are common, so someone dressed in black needs a stronger match.
        needed = self._p.link_log_odds * (1 + views[-1].colours.dark_share / 2)
        if not ranked or ranked[0][0] < max([needed, *(odds + 1 for odds, _ in ranked[1:])]):
            return None
        person = ranked[0][1]
        return person, self._departures.pop(person).descriptors
