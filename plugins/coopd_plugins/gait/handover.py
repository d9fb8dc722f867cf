"""Carries a lost person's upright reference box over to a new passage in the same place.

A fall changes someone's appearance so much that the tracker may take them for someone new.
"""

from coopd.api import Box, Scene
from coopd.api.toolkit import cut_edges
from coopd_plugins.gait.parameters import HANDOVER_REACH, HANDOVER_S
from coopd_plugins.gait.posture import Posture


class Handover:
    """Remembers where people were last seen, with their postures."""

    def __init__(self) -> None:
        self._last_seen: dict[int, tuple[float, Box, Posture]] = {}

    def review(self, scene: Scene) -> None:
        """Give each newcomer never seen upright the reference of someone taller just lost there."""
        now_s = scene.frame.time_s
        present = {person.passage.number: person for person in scene.people}
        self._last_seen = {
            number: seen
            for number, seen in self._last_seen.items()
            if number not in present and now_s - seen[0] < HANDOVER_S
        }
        lost = list(self._last_seen.values())
        for number, person in present.items():
            passage, posture = person.passage, person.passage.state(Posture)
            is_new = now_s - passage.start_s < HANDOVER_S and not passage.scenery
            for _, place, theirs in lost if is_new and not posture.reference else ():
                if (
                    place.grown(HANDOVER_REACH).shared_area(person.box)
                    and person.box.height < place.height
                ):
                    posture.reference = theirs.reference
            at_left, _, at_right, _ = cut_edges(person.box, scene.frame.size)
            if not (at_left or at_right):  # Whoever is last seen at a side has left.
                self._last_seen[number] = now_s, person.box, posture
