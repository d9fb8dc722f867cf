"""A fall changes a person's looks so much that the tracker may take them for someone new."""

from coopd.api import Box, Scene
from coopd_plugins.gait.motion import EDGE_SHARE
from coopd_plugins.gait.posture import Posture
from coopd_plugins.gait.shapes import is_short

MEMORY_S = 4.0
NEW_S = 1.5
"""The old passage can linger beside the new one for this long."""
NEAR = 1.5
"""The new box must touch the old one, grown by this factor."""


class Handover:
    """Gives a low newcomer the upright height of someone who was just lost in that place."""

    def __init__(self) -> None:
        self._last_seen: dict[int, tuple[float, Box, Posture]] = {}

    def review(self, scene: Scene) -> None:
        now_s, width = scene.frame.time_s, scene.frame.size[0]
        present = {person.passage.number: person for person in scene.people}
        self._last_seen = {
            number: seen
            for number, seen in self._last_seen.items()
            if number not in present and now_s - seen[0] < MEMORY_S
        }
        lost = list(self._last_seen.values())
        for number, person in present.items():
            box, posture = person.box, person.passage.state(Posture)
            for _, place, theirs in lost if now_s - person.passage.start_s < NEW_S else ():
                lower = theirs.upright and is_short(box, theirs.upright)
                if lower and place.grown(NEAR).shared_area(box) and not person.passage.scenery:
                    posture.inherit(theirs)
            # Whoever is last seen at the side has left.
            if EDGE_SHARE * width < box.x1 and box.x2 < (1 - EDGE_SHARE) * width:
                self._last_seen[number] = now_s, box, posture
