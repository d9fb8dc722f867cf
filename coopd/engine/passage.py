"""The engine's side of `coopd.api.Passage` and `coopd.api.Person`."""

import base64
import functools
import logging
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, cast

from pydantic import JsonValue

from coopd.api import Box, EventRule, Frame, Image, Key, Passage, Shot, View
from coopd.api.scene import UNDATED
from coopd.engine import payloads
from coopd.engine.episodes import Episode, RuleReport
from coopd.engine.guard import Meter
from coopd.engine.handoff import Handoff
from coopd.numbering import Numbering
from coopd.pictures import jpeg_bytes
from coopd.records import (
    MAX_DETAILS_BYTES,
    PASSAGE_NUMBER,
    EventRecord,
    PassageRecord,
    Record,
    ShotOffer,
)
from coopd.tracking.results import Sighting

log = logging.getLogger(__name__)

MAX_KINDS = 32
"""Event kinds for one passage. More would mean that a plugin makes them up as it goes."""


@dataclass
class Context:
    """What the passages of one stream share."""

    view: View
    keep_crops: bool
    meter: Meter
    silent: Collection[str] = ()
    """The analyzers that may not raise events."""
    events: Numbering = field(default_factory=Numbering)
    time_s: float = 0.0
    date: datetime = UNDATED


class OpenPassage:
    """A passage in progress: its plugins' states, its episodes and its unsent records."""

    def __init__(self, context: Context, number: int, start_s: float) -> None:
        self.number = number
        self.person = number
        self.start_s = self.end_s = start_s
        self.scenery = False
        self.outbox: list[Record] = []
        """Records that wait for the passage's own row to go first."""
        self.row: PassageRecord | None = None
        """As last stored."""
        self.merged_into: OpenPassage | None = None
        self.reviewed_s = start_s
        self._context = context
        self._states: dict[type[Any], Any] = {}
        self._episodes: dict[str, Episode] = {}
        self._reporters: dict[str, str | None] = {}
        self._silenced: frozenset[str] = frozenset()
        self._handoff = Handoff()

    def state[T](self, kind: type[T]) -> T:
        if kind not in self._states:
            self._states[kind] = kind()
        return cast(T, self._states[kind])

    def report(
        self,
        rule: EventRule,
        holds: bool | None,
        *,
        reasons: Iterable[str] = (),
        details: Mapping[str, JsonValue | Passage] | None = None,
        since_s: float | None = None,
    ) -> None:
        if self._context.meter.running in self._context.silent:
            return
        if rule.kind in self._silenced:
            holds = False
        words = [str(reason) for reason in reasons]
        values = {name: self._detail(value) for name, value in (details or {}).items()}
        if words or values:
            words, values = payloads.plain(
                [words, values], "reasons and details", MAX_DETAILS_BYTES
            )
        report = RuleReport(
            self._context.time_s,
            None if holds is None else bool(holds),
            tuple(words),
            values,
            None if since_s is None else max(float(since_s), self.start_s),
        )
        self._post(self._episode(rule).observe(report))

    def withdraw(self, rule: EventRule) -> None:
        if episode := self._episodes.pop(rule.kind, None):
            self.outbox += episode.retraction()

    def offer(self, shot: Shot, crop: Image | None = None) -> None:
        jpeg = None
        if self._context.keep_crops and crop is not None and crop.size:
            jpeg = base64.b64encode(jpeg_bytes(crop)).decode()
        offer = ShotOffer(self.number, payloads.shot_record(shot), False, jpeg)
        self.outbox += self._handoff.take(offer)

    def see(self, sighting: Sighting, frame: Frame) -> None:
        """Update the passage from a sighting, and note the event kinds that zones silence there."""
        self.person, self.scenery, self.end_s = sighting.person, sighting.scenery, frame.time_s
        box = sighting.box
        # Someone lying on a bed touches it with their middle, not with the box's lower edge.
        ground = box.centre if box.width > box.height else box.foot
        context = self._context
        zones = (z for z in context.view.zones_of("ignore") if z.armed.contains(context.date))
        self._silenced = frozenset(
            kind for zone in zones if zone.contains(ground, frame.size) for kind in zone.silences
        )

    def absorb(self, other: OpenPassage, join: Callable[[Any, Any], object]) -> None:
        """Merge another passage into this one. `join` makes one state absorb a later one."""
        earlier, later = sorted((self, other), key=lambda passage: passage.start_s)
        states = earlier._states | later._states
        for kind in earlier._states.keys() & later._states.keys():
            if hasattr(kind, "absorb"):
                join(earlier._states[kind], later._states[kind])
                states[kind] = earlier._states[kind]
            else:
                _warn_of_lost_state(f"{kind.__module__}.{kind.__qualname__}")
        for episode in other._episodes.values():
            episode.move_to(self.number)
        for name, episode in later._episodes.items():
            if name in earlier._episodes:
                self.outbox += episode.follow_on(earlier._episodes[name])
        self._states, self._episodes = states, earlier._episodes | later._episodes
        self.start_s, self.end_s = earlier.start_s, max(self.end_s, other.end_s)
        self._reporters |= other._reporters
        other.merged_into = self
        self._handoff.absorb(other._handoff)

    def rename(self, absorbed: int, kept: int) -> None:
        """Have its events name the kept one of two other passages that have merged."""
        for episode in self._episodes.values():
            self._post(episode.replace_detail({PASSAGE_NUMBER: absorbed}, {PASSAGE_NUMBER: kept}))

    def close(self, *, interrupted: bool) -> None:
        """End the open events, and hand on the final shot."""
        for episode in self._episodes.values():
            self._post(episode.close(interrupted=interrupted))
        self.outbox += self._handoff.final(self.number)

    def interrupt(self, analyzers: Collection[str]) -> None:
        """End the events of analyzers that no longer run."""
        for kind, episode in self._episodes.items():
            if self._reporters[kind] in analyzers:
                self._post(episode.close(interrupted=True))

    def _detail(self, value: object) -> object:
        """A detail as it is recorded. A passage becomes its number, later replaced by its id."""
        if not isinstance(value, OpenPassage):
            return value
        while value.merged_into:
            value = value.merged_into
        return {PASSAGE_NUMBER: value.number}

    def _episode(self, rule: EventRule) -> Episode:
        if rule.kind not in self._episodes:
            payloads.check_kind(rule.kind)
            if len(self._episodes) >= MAX_KINDS:
                raise ValueError(f"a passage can have {MAX_KINDS} kinds of event at most")
            self._episodes[rule.kind] = Episode(rule, self.number, self._context.events)
        self._episodes[rule.kind].rule = rule
        self._reporters[rule.kind] = self._context.meter.running
        return self._episodes[rule.kind]

    def _post(self, record: EventRecord | None) -> None:
        if record:
            self.outbox.append(record)


@dataclass(eq=False)
class SeenPerson:
    """One person in one frame, whose readings are computed on demand."""

    passage: OpenPassage
    frame: Frame
    box: Box
    detected: bool
    others: Sequence[Box]
    read: Callable[[SeenPerson, Key[Any]], Any] = field(repr=False)
    readings: dict[Key[Any], Any] = field(default_factory=dict)

    def get[T](self, key: Key[T]) -> T | None:
        return cast(T | None, self.read(self, key))


@functools.cache
def _warn_of_lost_state(kind: str) -> None:
    log.warning("two passages merged, and the earlier %s is lost; give it an absorb(later)", kind)
