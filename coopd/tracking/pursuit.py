"""coopd's own tracker: detect now and then, and follow cheaply in between."""

import math
from collections.abc import Sequence

from coopd.api import Box, Detection, PeopleDetector
from coopd.config.tracking import TrackingConfig
from coopd.tracking import association, fallen
from coopd.tracking.looks import Look, Observer, take_template
from coopd.tracking.motion import Motion
from coopd.tracking.picture import Picture
from coopd.tracking.scenery import Figure
from coopd.tracking.schedule import Schedule
from coopd.tracking.template import Match
from coopd.tracking.track import Place, Track, covers_of, shifted, stature

FOLLOW_REACH = 1.2
"""How fast someone may leave their expected course, in statures a second."""
FIRST_REACH = 3.5
"""The same for a newcomer, who may be sprinting."""
PRESENT_SHARE = 0.2
"""With this much of a box foreground, something that is not the scene is in it."""
UNAIDED_S = 1.5
"""How long a template alone is believed once the detector stops agreeing."""
MIN_PERSON_PX = 40
"""In the detector's largest picture. Smaller figures are too often bollards to start on."""
TALLEST_FADE_S = 8.0
BELIEF = 0.85
BELIEF_STILL = 1.5
BELIEF_PART = 2.3
SEEK_S = 3.0
SETTLED_SHARE = 0.2


class Pursuit:
    """The tracks of one stream, at one picture size."""

    def __init__(
        self, config: TrackingConfig, detector: PeopleDetector, observer: Observer, first: Picture
    ) -> None:
        self._config = config
        self._detector = detector
        self._observer = observer
        self._bounds = Box(0, 0, *first.frame.size)
        self._schedule = Schedule(detector.passes_per_s, config.max_side_px, first.frame.size)
        self._smallest_px = MIN_PERSON_PX * max(first.frame.size) / config.max_side_px
        self.motion = Motion(first)
        self.tracks: list[Track] = []

    def step(self, picture: Picture, held: Sequence[Picture], pace: float) -> list[Track]:
        """Bring every track up to a new frame, amend the held ones, and return those given up."""
        time_s = picture.frame.time_s
        self.motion.see(picture, [t.expected(time_s) for t in self.tracks if t.in_view or not t.misses])
        self._follow(picture)
        stirs = self.motion.unexplained([t.box for t in self.tracks if t.in_view or not t.misses])
        if self._schedule.due(time_s, self.tracks, stirs, pace):
            self._detect(picture, held, stirs)
        for track in self.tracks:
            if track.figure and self._shows_life(track, track.figure, picture):
                track.figure = None
        over = [track for track in self.tracks if self._is_over(track)]
        self.tracks = [track for track in self.tracks if track not in over]
        return over

    def _shows_life(self, track: Track, figure: Figure, picture: Picture) -> bool:
        moved = math.dist(track.box.centre, track.first.box.centre) / stature(track.box)
        others = [t.box.grown(1 + min(t.speed, 0.4)) for t in self.tracks if t is not track]
        if track.in_view and moved > (0.5 if any(map(track.box.shared_area, others)) else 0.15):
            return True
        return figure.shows_life(picture, others)

    def _others(self, track: Track) -> list[Box]:
        return [each.box for each in self.tracks if each is not track and not (each.misses or (each.figure and each.unchanged))]

    def _follow(self, picture: Picture) -> None:
        """The nearest go first, since they hide those behind."""
        for track in sorted(self.tracks, key=lambda each: -each.box.y2):
            track.advance(picture.frame, self._find(track, picture))

    def _find(self, track: Track, picture: Picture) -> Match | None:
        time_s = picture.frame.time_s
        expected = track.expected(time_s)
        rate = FIRST_REACH if track.velocity is None else FOLLOW_REACH
        reach_px = rate * stature(expected) * (time_s - track.time_s)
        covers = covers_of(expected, self._others(track))
        match = track.template.find(picture, expected, reach_px, covers)
        if match is None or not track.misses or match.unchanged:
            return match
        fresh = time_s - track.last.time_s < UNAIDED_S
        present = self.motion.filled(match.box) > PRESENT_SHARE
        return match if not covers and (present or (fresh and not self.motion.steady)) else None

    def _detect(self, picture: Picture, held: Sequence[Picture], stirs: Sequence[Box]) -> None:
        frame = picture.frame
        search = self._schedule.search(frame.time_s, self.tracks, stirs, steady=self.motion.steady)
        found = association.distinct(self._detector.detect(frame, search), self._detector.confident_score)
        found = [each for each in found if self._is_credible(each)]
        sure = [each.box for each in found if each.score >= self._detector.confident_score]
        covers = [covers_of(each.box, sure) for each in found]
        looks = [
            self._observer.look(picture, self.motion, *pair)
            for pair in zip(found, covers, strict=True)
        ]
        pairs = dict(association.assign([self._costs(t, found, looks) for t in self.tracks]))
        self._pair_leftovers(pairs, found)
        for row, track in enumerate(self.tracks):
            if row in pairs:
                at = pairs[row]
                self._hit(track, picture, found[at], covers[at], looks[at])
        for row, track in enumerate(self.tracks):
            if row not in pairs:
                self._miss(track, picture, search.side_px)
        known = len(self.tracks)
        for at, each in enumerate(found):
            if at not in pairs.values() and each.box in sure and stature(each.box) >= self._smallest_px:
                self._start(picture, held, each, covers[at], looks[at])
        self._schedule.note(stirred=bool(stirs), newcomers=len(self.tracks) > known)
        self.motion.mute(s for s in stirs if not any(s.shared_area(e.box) for e in found))

    def _is_credible(self, found: Detection) -> bool:
        """A weak detection needs something in its box that is not the scene."""
        if found.score >= self._detector.confident_score or not self.motion.steady:
            return True
        return self.motion.filled(found.box) > PRESENT_SHARE

    def _costs(
        self, track: Track, found: Sequence[Detection], looks: Sequence[Look]
    ) -> list[float]:
        costs = []
        for detection, look in zip(found, looks, strict=True):
            cost = association.motion_cost(track, detection.box)
            cost += association.WEAK_COST * (detection.score < self._detector.confident_score)
            cost += association.WEAK_COST * (not track.confirmed)
            if cost < association.MAX_COST + association.LOOK_WEIGHT:
                cost += association.look_cost(self._observer.evidence([look], track.looks))
            costs.append(cost)
        return costs

    def _pair_leftovers(self, pairs: dict[int, int], found: Sequence[Detection]) -> None:
        """People do not vanish as others appear in their place: they stoop, fall or step in."""
        for row, track in enumerate(self.tracks):
            if row in pairs or track.time_s - track.seen_s > UNAIDED_S:
                continue
            boxes = {at: each.box for at, each in enumerate(found) if at not in pairs.values()}
            others = self._others(track)
            fitting = [
                at
                for at, box in boxes.items()
                if (association.overlap(track.box, box) > 0.3 or fallen.has_sunk(track, box))
                and not any(o.shared_area(box) or o.shared_area(track.box) for o in others)
            ]
            if fitting and not (track.figure and track.unchanged):
                pairs[row] = fitting[0]

    def _hit(
        self, track: Track, picture: Picture, found: Detection, covers: Sequence[Box], look: Look
    ) -> None:
        box = found.box
        if fallen.has_sunk(track, box) and (body := self._body(track)):
            part = box.covered_by(body) > 0.7 and box.area < 0.5 * body.area
            box = body if part else box
        if covers:
            box = track.box.towards(box, 0.7)
        fade = math.exp((track.last.time_s - track.time_s) / TALLEST_FADE_S)
        track.tallest_px = max(box.height, track.tallest_px * fade)
        track.correct(picture.frame, found, box)
        track.template = take_template(picture, self.motion, Detection(box, found.score), covers)
        if not covers:
            track.looks = self._observer.keep(track.looks, [look])
        self._believe(track, found)

    def _believe(self, track: Track, found: Detection) -> None:
        confident = self._detector.confident_score
        track.belief += max(0.0, (found.score - confident) / (1 - confident))
        needed = BELIEF_PART if self._is_part(track) else BELIEF_STILL if track.figure else BELIEF
        track.confirmed |= track.belief >= needed

    def _body(self, track: Track) -> Box | None:
        others = self._others(track)
        body = self.motion.body(fallen.landing(track), others)
        if body is None or not fallen.has_sunk(track, body):
            return None
        return None if any(body.grown(1.1).shared_area(other) for other in others) else body

    def _miss(self, track: Track, picture: Picture, side_px: int) -> None:
        """Someone who vanishes while low foreground of their colours stays is on the floor."""
        track.misses += 1
        if not track.confirmed or track.unchanged or track.figure:
            return
        body = self._body(track)
        if body is None:
            return
        found = None
        if track.time_s - track.sought_s > SEEK_S and self.motion.stirred(body) < SETTLED_SHARE:
            track.sought_s = track.time_s
            found = fallen.look_turned(self._detector, picture.frame, body, side_px)
        if found is None or found.box.area < 0.5 * body.area:
            found = Detection(body, 0.0)
            colours = self._observer.look(picture, self.motion, found, ()).colours
            palette = max(colours.palette_likeness(look.colours) for look in track.looks)
            if palette < fallen.SAME_PALETTE:
                return
        track.correct(picture.frame, found, found.box)
        track.template = take_template(picture, self.motion, found, ())
        track.velocity = (0.0, 0.0)

    def _start(
        self,
        picture: Picture,
        held: Sequence[Picture],
        found: Detection,
        covers: Sequence[Box],
        look: Look,
    ) -> None:
        frame, box = picture.frame, found.box
        place = Place(frame.time_s, box, True, True, found.skeleton)
        template = take_template(picture, self.motion, found, covers)
        track = Track(box, template, place, place, frame.time_s, frame.time_s, looks=[look])
        track.trail[frame.index] = place
        track.tallest_px = box.height
        arrived = self.motion.filled(box) > PRESENT_SHARE
        if not arrived:
            track.figure = Figure(picture, box)
            self.motion.unlearn(box)
        twins = (t for t in self.tracks if association.overlap(box, t.box) > 0.5 and not t.misses)
        track.twin = next(twins, None)
        self._believe(track, found)
        self._trace_back(track, held)
        self.tracks.append(track)

    def _trace_back(self, track: Track, held: Sequence[Picture]) -> None:
        """Find a newcomer in the frames before their first detection, which gives a velocity."""
        later = track.first
        for picture in reversed(held):
            frame = picture.frame
            step_s = later.time_s - frame.time_s
            expected = shifted(later.box, track.velocity or (0, 0), -step_s)
            rate = FIRST_REACH if track.velocity is None else FOLLOW_REACH
            taken = [t.trail[frame.index].box for t in self.tracks if frame.index in t.trail]
            reach_px = rate * stature(expected) * step_s
            match = track.template.find(picture, expected, reach_px, covers_of(expected, taken))
            if match is None or match.box.covered_by(self._bounds) < 0.6 or step_s <= 0:
                return
            later = track.trail[frame.index] = Place(frame.time_s, match.box, seen=True)
            x, y = (a - b for a, b in zip(track.box.centre, later.box.centre, strict=True))
            span_s = track.time_s - later.time_s
            track.velocity = x / span_s, y / span_s

    def _is_part(self, track: Track) -> bool:
        return any(track.box.covered_by(o) > association.PART_SHARE for o in self._others(track))

    def _is_over(self, track: Track) -> bool:
        if not track.confirmed:
            return track.misses > 0
        inside = track.box.covered_by(self._bounds)
        if inside < 0.25 and track.box.y2 <= self._bounds.y2:
            return True
        if track.misses and inside < 0.7 and not track.in_view:
            return self.motion.filled(track.box) < PRESENT_SHARE
        return track.time_s - track.seen_s > self._config.lost_s
