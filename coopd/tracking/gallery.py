"""Who left lately, so that someone who returns keeps their `person`. In memory only."""

from collections.abc import Sequence
from dataclasses import dataclass

from coopd.config.tracking import TrackingConfig
from coopd.tracking.looks import Look, Observer

LINK_EVIDENCE = 1.1
"""A wrong link is worse than a missed one, and strangers often dress alike."""
HUDDLE_EVIDENCE = 0.2
"""Asked on top when people are close, since each box then shows some of a neighbour."""
DARK_EVIDENCE = 0.5
"""Asked on top of someone all in black, as so many are."""
LEAD_EVIDENCE = 0.15
"""How far the best candidate must lead the next."""


@dataclass(frozen=True)
class Departure:
    looks: Sequence[Look]
    time_s: float


class Gallery:
    def __init__(self, config: TrackingConfig, observer: Observer) -> None:
        self._config = config
        self._observer = observer
        self._departures: dict[int, Departure] = {}

    def __len__(self) -> int:
        return len(self._departures)

    def remember(self, person: int, departure: Departure) -> None:
        self._departures[person] = departure
        if len(self._departures) > self._config.gallery_size:
            del self._departures[next(iter(self._departures))]

    def forget(self, time_s: float) -> None:
        oldest_s = time_s - self._config.forget_after_s
        self._departures = {p: d for p, d in self._departures.items() if d.time_s > oldest_s}

    def claim(
        self, looks: Sequence[Look], arrived_s: float, *, huddled: bool
    ) -> tuple[int, Sequence[Look]] | None:
        """The person whom a newcomer clearly is, with their looks. They leave the gallery."""
        ranked = []
        for person, gone in self._departures.items():
            if gone.time_s < arrived_s:
                colour = looks[-1].in_colour and gone.looks[-1].in_colour
                evidence = self._observer.evidence(looks, gone.looks, colour=colour)
                ranked += [] if evidence is None else [(evidence, person)]
        ranked.sort(reverse=True)
        needed = LINK_EVIDENCE + HUDDLE_EVIDENCE * huddled
        needed += DARK_EVIDENCE * looks[-1].colours.dark_share
        if not ranked or ranked[0][0] < max([needed] + [e + LEAD_EVIDENCE for e, _ in ranked[1:2]]):
            return None
        person = ranked[0][1]
        return person, self._departures.pop(person).looks
