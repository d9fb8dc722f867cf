"""Gives each active garment to the customer whose wrist it is at, and times their interest."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from coopd.api import Analyzer, EventRule, Passage, Scene, Size, Summary, View
from coopd.api.readings import SKELETON
from coopd_plugins.garments.figure import BodyOutline
from coopd_plugins.garments.finder import GarmentFinder
from coopd_plugins.garments.garment import Garment, confidence
from coopd_plugins.garments.settings import GarmentSettings
from coopd_plugins.garments.staff import Staff, named_zones

KIND = "garment_interest"
SIDE_PX = 384
"""The picture is reduced to this. A shirt held by someone a third as tall is still 15 px wide."""
MISSED_S = 0.5
"""Frames in which the tracker misses a holder are passed over for this long, or their garment would
be followed only as far as a neighbour can reach."""


@dataclass(frozen=True)
class Hold:
    """A garment at someone's wrist in one frame."""

    garment: Garment
    confidence: float

    @property
    def rank(self) -> tuple[bool, float]:
        """Of two garments at one person's hands, the active one counts."""
        return self.garment.is_active, self.confidence


@dataclass
class Spell:
    """An unbroken time with a garment in hand."""

    first: Garment
    since_s: float
    zone: str | None = None
    colours: Counter[str] = field(default_factory=Counter)
    """A vote for each movement. Until the first, the spell may be nothing."""
    confidences: float = 0.0


@dataclass
class Interest:
    """A passage's present spell of handling, and when it last held a garment."""

    spell: Spell | None = None
    held_s: float = -math.inf

    def absorb(self, later: Self) -> None:
        if later.spell:
            self.spell, self.held_s = later.spell, later.held_s


class Garments(Analyzer[GarmentSettings]):
    """Raises `garment_interest` while a customer handles a garment."""

    name = "garments"
    kinds = (KIND,)
    settings_model = GarmentSettings
    needs = (SKELETON,)

    def __init__(self, settings: GarmentSettings, view: View) -> None:
        super().__init__(settings, view)
        self._rule = EventRule(KIND, hold_s=settings.min_duration_s)
        self._displays = view.zones_of("display")
        self._staff = Staff(settings, view)
        self._finder: GarmentFinder | None = None
        self._holders: set[int] = set()
        self._looked_s = -math.inf

    @classmethod
    def check(cls, settings: GarmentSettings, view: View) -> None:
        named_zones(settings.staff_zones, view)

    def analyze(self, scene: Scene) -> None:
        time_s, size = scene.frame.time_s, scene.frame.fit(SIDE_PX)
        missing = self._holders - {person.passage.number for person in scene.people}
        if missing and time_s - self._looked_s < MISSED_S:
            return
        rgb = scene.frame.rgb(size)
        self._finder = self._finder or GarmentFinder(self.settings, self._displays, rgb, time_s)
        figures = [BodyOutline(person, size) for person in scene.people]
        holds = self._assign(self._finder.find(rgb, figures, time_s), figures, time_s)
        self._holders, self._looked_s = set(holds), time_s
        for figure in figures:
            passage = figure.person.passage
            self._staff.observe(figure, rgb)
            hold = None if self._staff.includes(passage) else holds.get(passage.number)
            self._report(passage, hold, time_s, size)

    def summarize(self, passage: Passage) -> Summary:
        is_known = self._staff.is_defined
        return Summary(readings={"staff": self._staff.includes(passage)} if is_known else {})

    def _assign(
        self, garments: Sequence[Garment], figures: Sequence[BodyOutline], time_s: float
    ) -> dict[int, Hold]:
        """Each passage's best garment. Staff compete too, or a customer would get theirs."""
        holds = []
        for garment in garments:
            box = garment.patch.box
            scores = {
                figure.person.passage.number: confidence(box, figure.wrists)
                for figure in figures
                if figure.reach.shared_area(box)
            }
            holder = garment.holder(scores, time_s)
            is_there = time_s in (garment.seen_s, garment.moved_s)
            if holder is not None and is_there and scores[holder] >= self.settings.min_confidence:
                holds.append((holder, Hold(garment, scores[holder])))
        holds.sort(key=lambda pair: pair[1].rank)
        return dict(holds)

    def _report(self, passage: Passage, hold: Hold | None, time_s: float, size: Size) -> None:
        """Update a passage's spell and its event.

        Only movement confirms interest. A still garment may be held up, or lie by the hand.
        """
        interest = passage.state(Interest)
        if interest.spell and time_s - interest.held_s > self.settings.release_s:
            interest.spell = None
            passage.report(self._rule, False)
        spell = interest.spell
        if hold is None or (spell and spell.colours and not hold.garment.is_active):
            return
        if spell is None or (not spell.colours and spell.first is not hold.garment):
            spell = Spell(hold.garment, time_s)
        interest.spell, interest.held_s = spell, time_s
        patch = hold.garment.patch
        zones = (zone.name for zone in self._displays if zone.contains(patch.box.centre, size))
        spell.zone = spell.zone or next(zones, None)
        if hold.garment.is_loose and hold.garment.moved_s == time_s:
            spell.colours[patch.colour] += 1
            spell.confidences += hold.confidence
            details = {
                "colour": spell.colours.most_common(1)[0][0],
                "zone": spell.zone,
                "duration_s": round(time_s - spell.since_s, 1),
                "confidence": round(spell.confidences / spell.colours.total(), 2),
            }
            passage.report(self._rule, True, details=details, since_s=spell.since_s)
