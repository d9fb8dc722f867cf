"""Re-identification within a stream: undoes ID switches, rejoins lost tracks, recognises returns.

Association has to decide on one view. These decisions wait for several, and can overrule it.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

from coopd.config.tracking import TrackingConfig
from coopd.numbering import Numbering
from coopd.perception import appearance
from coopd.tracking.candidates import Candidate
from coopd.tracking.gallery import Departure, Gallery
from coopd.tracking.geometry import stature
from coopd.tracking.pairing import cheapest_pairs
from coopd.tracking.parameters import Parameters
from coopd.tracking.reid import ReidModel
from coopd.tracking.scorer import Descriptor
from coopd.tracking.track import Identity, State, Track


class Identities:
    """One stream's identities. Numbers are given as frames are published, so none goes unused."""

    def __init__(self, config: TrackingConfig, reid: ReidModel, parameters: Parameters) -> None:
        self._config, self._reid, self._p = config, reid, parameters
        self._gallery = Gallery(config, reid, parameters)
        self._ids, self._passages = Numbering(), Numbering()
        self._merged: list[tuple[int, int]] = []
        self._looks: dict[tuple[Descriptor, ...], Descriptor] = {}
        """The means taken since the last review. In a crowd, each is needed for many pairs."""

    def create(self, found: Candidate, time_s: float) -> Identity:
        """A new identity, from its first detection."""
        return Identity(next(self._ids), found.box, time_s, found.at_side, [found.descriptor])

    def observe(self, identity: Identity, descriptor: Descriptor) -> None:
        """Add the appearance descriptor of a clear view, pending until `review_crossings`."""
        identity.pending.append(descriptor)

    def tell_apart(self, detected: Sequence[Track], tracks: Sequence[Track]) -> None:
        """Record that these tracks were detected in one picture, and so are different people."""
        together, known = ({each.identity.id for each in group} for group in (detected, tracks))
        for track in detected:
            track.identity.seen_with = (track.identity.seen_with | together) & known

    def are_swapped(self, one: Identity, other: Identity) -> bool:
        """Whether two who crossed have since looked more like each other than like themselves."""
        if one.id not in other.crossed or other.id not in one.crossed:
            return False

        def preference(own: Identity, rival: Identity) -> float:
            theirs, mine = (self._reid.log_odds(own.pending, i.descriptors) for i in (rival, own))
            return (theirs - mine) * math.sqrt(len(own.pending))

        return preference(one, other) + preference(other, one) > self._p.swap_log_odds

    def swap(self, one: Identity, other: Identity) -> None:
        """Exchange the pending descriptors of two whose ID switch is being undone."""
        one.pending, other.pending = other.pending, one.pending

    def have_strayed(self, one: Identity, other: Identity) -> bool:
        """Whether two who were lately near now better match each other's long-term appearance."""
        lately = self._config.looks_per_person // 2 + 1
        known = [each for each in (one, other) if each.usual_views >= lately]
        fewest = min(len(one.views), len(other.views))
        if not known or other.id not in one.near_s or 2 * fewest < self._config.looks_per_person:
            return False
        preference = 0.0
        for own in known:
            assert own.usual
            rival = other if own is one else one
            recent = (self._recent_look(tuple(each.views[-lately:])) for each in (rival, own))
            theirs, mine = (self._reid.log_odds([look], [own.usual]) for look in recent)
            # If the rival has no long-term appearance yet, it must be a positive match outright.
            preference += theirs - mine if theirs > 0 or len(known) == 2 else 0
        return preference > 2 * self._p.swap_log_odds

    def reclaim(self, one: Identity, other: Identity) -> None:
        """Exchange all the recent descriptors of two whose ID switch was noticed late."""
        self.swap(one, other)
        one.descriptors, other.descriptors = other.descriptors, one.descriptors

    def review_crossings(self, tracks: Sequence[Track], time_s: float) -> None:
        """Accept the views that are no longer in doubt, and note who is crossing whom now."""
        self._looks.clear()
        for identity in (track.identity for track in tracks):
            if not identity.crossed or 2 * len(identity.pending) >= self._config.looks_per_person:
                self._accept_pending(identity)
            since_s = time_s - self._config.lost_s
            identity.near_s = {n: at_s for n, at_s in identity.near_s.items() if at_s > since_s}
        known = [track for track in tracks if track.state in (State.CONFIRMED, State.LOST)]
        for one, other in itertools.permutations(known, 2):
            if one.box.iou(other.box) > self._p.crossing_iou:
                one.identity.crossed.add(other.identity.id)
        for one, other in itertools.permutations(tracks, 2):
            if math.dist(one.box.centre, other.box.centre) < min(
                map(stature, (one.box, other.box))
            ):
                one.identity.near_s[other.identity.id] = time_s

    def rejoined(self, tracks: Sequence[Track], time_s: float) -> list[tuple[Track, Track]]:
        """Pairs of a young track and the lost one whose person it has found."""
        young, lost = self._young(tracks, time_s), [each for each in tracks if not each.in_view]
        arrivals = sum(
            track.state is State.CONFIRMED and time_s - track.identity.first_s < self._config.lost_s
            for track in tracks
        )
        costs = [[-self._rejoin_log_odds(one, other, arrivals) for other in lost] for one in young]
        return [(young[row], lost[column]) for row, column in cheapest_pairs(costs, 0)]

    def joined(self, young: Identity, lost: Identity) -> Identity:
        """One identity for both, under the numbers of whichever was published first."""
        earlier, later = sorted((young, lost), key=lambda each: each.passage or math.inf)
        if earlier.passage and later.passage:
            self._merged.append((later.passage, earlier.passage))
        self._gallery.withdraw(lost.person)
        return replace(
            min(young, lost, key=lambda each: each.first_s),
            id=young.id,
            descriptors=self._reid.remembered(lost.descriptors, young.views),
            pending=[],
            crossed=set(),
            seen_with=young.seen_with | lost.seen_with,
            passage=earlier.passage,
            person=earlier.person,
        )

    def recognise(self, tracks: Sequence[Track], time_s: float) -> None:
        """Give each newcomer who was here lately the `person` that they had then."""
        self._gallery.forget(time_s)
        for identity in (track.identity for track in self._young(tracks, time_s)):
            unlinked = identity.passage and identity.person == identity.passage
            if unlinked and (claim := self._gallery.claim(identity.descriptors, identity.first_s)):
                identity.person, descriptors = claim
                identity.descriptors = self._reid.remembered(descriptors, identity.descriptors)

    def retire(self, identity: Identity, left_s: float) -> None:
        """Put someone who has left into the gallery, if they were ever published."""
        if identity.person is not None:
            self._gallery.remember(identity.person, Departure(identity.descriptors, left_s))

    def numbers(self, identity: Identity) -> tuple[int, int]:
        """The passage and person numbers, which are assigned on first use."""
        identity.passage = identity.passage or next(self._passages)
        identity.person = identity.person or identity.passage
        return identity.passage, identity.person

    def take_merges(self) -> tuple[tuple[int, int], ...]:
        """Return and clear the pairs of passages, absorbed then kept, that were merged."""
        merged, self._merged = tuple(self._merged), []
        return merged

    def _recent_look(self, views: tuple[Descriptor, ...]) -> Descriptor:
        if views not in self._looks:
            self._looks[views] = _mean(views)
        return self._looks[views]

    def _accept_pending(self, identity: Identity) -> None:
        kept = self._reid.remembered(identity.descriptors, identity.pending)
        for old in (view for view in identity.views if view not in kept):
            identity.usual_views = min(identity.usual_views + 1, self._p.usual_views)
            identity.usual = _mean([identity.usual or old, old], [identity.usual_views - 1, 1])
        identity.descriptors, identity.pending, identity.crossed = kept, [], set()

    def _young(self, tracks: Sequence[Track], time_s: float) -> list[Track]:
        """Those just detected who have been watched long enough, but may yet be someone known."""
        watched_s = self._config.assign_after_s
        return [
            track
            for track in tracks
            if track.state is State.CONFIRMED
            and track.detected_s == time_s
            and 0 <= time_s - track.identity.first_s - watched_s <= self._config.lost_s
        ]

    def _rejoin_log_odds(self, young: Track, lost: Track, arrivals: int) -> float:
        """The log odds that two tracks are one person, by appearance and by distance."""
        new, old, p = young.identity, lost.identity, self._p
        if new.id in old.seen_with or old.id in new.seen_with:
            return -math.inf
        start, end, end_s = lost.detected_box, new.first_box, new.first_s
        if end_s <= lost.detected_s:
            end, end_s = young.detected_box, young.detected_s
        distance = math.dist(start.xyxy, end.xyxy) / math.sqrt(2) / min(map(stature, (start, end)))
        gap_s, outside = end_s - lost.detected_s, lost.state is State.OUTSIDE
        # Whoever steps out of the picture and back comes in about where they left.
        reach = p.travel + p.walk_speed * min(gap_s, 1 / 2 if outside else 2)
        if distance > 2 * reach:
            return -math.inf
        prior = p.rejoin_log_odds - p.border_cost * (new.entered != outside)
        # The more people have been arriving, the likelier it is that one more has.
        prior -= p.absence_cost * gap_s * arrivals * (outside or new.entered)
        # Clothes are too much alike under infrared to identify someone who left the picture.
        clothes = not outside or new.views[-1].in_colour
        looks = self._reid.log_odds(new.views, old.descriptors, clothes=clothes)
        return prior + looks - (distance / reach) ** 2 / 2


def _mean(views: Sequence[Descriptor], weights: Sequence[float] | None = None) -> Descriptor:
    colours = appearance.mean([view.colours for view in views], weights)
    return replace(views[-1], colours=colours, embeddings={})
