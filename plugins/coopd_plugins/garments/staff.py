"""Tells staff from customers by a uniform's colour, or by where they have stood."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from coopd.api import CoopdError, Image, Passage, Sampler, View, Zone, ground_point
from coopd_plugins.garments.colours import COLOURS, colour_numbers
from coopd_plugins.garments.figure import BodyOutline
from coopd_plugins.garments.settings import GarmentSettings

LOOK_EVERY_S = 0.5
UNIFORM_SHARE = 0.5
"""Of the chest, on average over the passage, so that holding up a shirt makes nobody staff."""


@dataclass
class _Evidence:
    behind_till_s: float = 0.0
    uniform: float = 0.0
    looks: int = 0
    clock: Sampler = field(default_factory=Sampler)

    def absorb(self, later: Self) -> None:
        self.behind_till_s += later.behind_till_s
        self.uniform += later.uniform
        self.looks += later.looks
        self.clock = later.clock


class Staff:
    """Applies the staff rules of one source."""

    def __init__(self, settings: GarmentSettings, view: View) -> None:
        self._settings = settings
        self._colours = [COLOURS.index(colour) for colour in settings.staff_colours]
        self._zones = named_zones(settings.staff_zones, view)
        self.is_defined = bool(self._colours or self._zones)

    def observe(self, figure: BodyOutline, rgb: Image) -> None:
        """Sample where a person stands and the colour of their chest, if a sample is due."""
        person = figure.person
        evidence, time_s = person.passage.state(_Evidence), person.frame.time_s
        if not evidence.clock.is_due(time_s, LOOK_EVERY_S):
            return
        step_s = evidence.clock.step(time_s)
        ground = ground_point(person)
        if ground and any(zone.contains(ground, person.frame.size) for zone in self._zones):
            evidence.behind_till_s += step_s
        if self._colours and len(chest := rgb[figure.chest]):
            evidence.uniform += np.isin(colour_numbers(chest[None]), self._colours).mean()
            evidence.looks += 1

    def includes(self, passage: Passage) -> bool:
        """Whether a passage counts as staff so far."""
        evidence = passage.state(_Evidence)
        in_uniform = evidence.uniform > UNIFORM_SHARE * evidence.looks
        return bool(in_uniform or evidence.behind_till_s >= self._settings.staff_after_s)


def named_zones(names: Sequence[str], view: View) -> list[Zone]:
    """The source's zones with these names. An unknown name raises `CoopdError`."""
    zones = {zone.name: zone for zone in view.zones}
    for name in sorted(set(names) - zones.keys()):
        raise CoopdError(
            f"staff_zones names {name}, which is no zone of this source; "
            "set it in [sources.NAME.plugins.garments], for the source that has the zone"
        )
    return [zones[name] for name in names]
