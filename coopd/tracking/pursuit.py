"""coopd's own tracker: detect now and then, and follow cheaply in between."""

import math
from collections.abc import Sequence

from coopd.api import Box, Detection, Frame, PeopleDetector
from coopd.config.tracking import TrackingConfig
from coopd.tracking import association, between, candidates
from coopd.tracking.candidates import PART_SHARE, Candidate
from coopd.tracking.fallen import FloorSearch, landing
from coopd.tracking.looks import Observer, take_template
from coopd.tracking.motion import PRESENT_SHARE, Motion
from coopd.tracking.picture import Picture
from coopd.tracking.scenery import Figure
from coopd.tracking.schedule import Schedule
from coopd.tracking.template import Match
from coopd.tracking.track import Place, Track, others_of, overlap, stature

MAX_PEOPLE = 64
"""Tracks at once. Past this, newcomers wait for a free place, the surest first."""
MIN_PERSON_PX = 40
"""In the detector's largest picture. Smaller figures are too often bollards to start on."""
BELIEF = 0.6
BELIEF_STILL = 1.2
BELIEF_PART = 2.0
"""The certainty that must add up before a track is a passage: for someone seen to arrive, for a
figure that was not, and for a box inside another, which may be a part of that person."""
CROWDED_SHARE = 0.15
SLIVER_ASPECT = 0.15
ARRIVED_SIZE = 0.7
TRIAL_MISSES = 1
PRESENT_BELIEF = 0.2
SURE_BELIEF = 0.1
REST_S = 2.0
TRIAL_S = 3.0


class Pursuit:
    """The tracks of one stream."""

    def __init__(
        self, config: TrackingConfig, detector: PeopleDetector, observer: Observer, first: Picture
    ) -> None:
        self._config = config
        self._detector = detector
        self._observer = observer
        self._bounds = Box(0, 0, *first.frame.size)
        self._schedule = Schedule(detector.passes_per_s, config.max_side_px, first.frame.size)
        self._smallest_px = MIN_PERSON_PX * max(first.frame.size) / self._schedule.largest_px
        self.motion = Motion(first)
        self._floor = FloorSearch(detector, observer, self.motion)
        self.tracks: list[Track] = []

    @property
    def at_rest(self) -> bool:
        """Nobody is in view, or everyone has been motionless for a while."""
        return all(t.confirmed and t.time_s - t.changed_s > REST_S for t in self.tracks)

    def rest(self, frame: Frame) -> None:
        """Take a frame that is known to show nothing new, without reading its pixels."""
        for track in self.tracks:
            track.velocity = 0.0, 0.0
            track.advance(frame, Match(track.box, unchanged=True), crowded=False)

    def step(self, picture: Picture, held: Sequence[Picture], pace: float) -> list[Track]:
        """Bring every track up to a new frame, amend the held ones, and return those given up."""
        time_s = picture.frame.time_s
        present = [track for track in self.tracks if track.in_view or not track.misses]
        self.motion.see(
            picture,
            [track.expected(time_s) for track in present]
            + [landing(t) for t in self.tracks if t.search_due],
        )
        between.advance(self.tracks, picture, self.motion)
        stirs = self.motion.unexplained([track.box for track in present])
        if self._schedule.due(time_s, self.tracks, stirs, pace):
            self._detect(picture, held, stirs)
        for track in self.tracks:
            if track.figure and self._shows_life(track, track.figure, picture):
                track.figure = None
        over = [track for track in self.tracks if self._is_over(track)]
        self.tracks = [track for track in self.tracks if track not in over]
        return over

    def _detect(self, picture: Picture, held: Sequence[Picture], stirs: Sequence[Box]) -> None:
        frame = picture.frame
        search = self._schedule.search(frame.time_s, self.tracks, stirs, steady=self.motion.steady)
        detections = self._detector.detect(frame, search)
        confident = self._detector.confident_score
        found = candidates.select(detections, confident, picture, self.motion, self._observer)
        pairs = association.match(self.tracks, found, self._observer)
        for track, candidate in pairs.items():
            if candidate.sure:
                self._hit(track, picture, candidate)
        for track in self.tracks:
            if track in pairs and pairs[track].sure:
                continue
            others = [t for t in self.tracks if t is not track and not t.misses]
            if lying := self._floor.find(track, others, picture, detections, search.side_px):
                track.correct(frame, lying, lying.box)
                track.template = take_template(picture, self.motion, lying, ())
                track.velocity = 0.0, 0.0
            elif track in pairs and not track.unchanged:
                self._hit(track, picture, pairs[track])
            else:
                track.misses += 1
        fresh = [each for each in found if each not in pairs.values() and self._may_start(each)]
        for candidate in fresh[: MAX_PEOPLE - len(self.tracks)]:
            self._start(picture, held, candidate)
        self._schedule.note(stirred=bool(stirs), newcomers=bool(fresh))
        self.motion.mute(s for s in stirs if not any(s.shared_area(e.box) for e in found))

    def _hit(self, track: Track, picture: Picture, found: Candidate) -> None:
        around = [
            t.box
            for t in self.tracks
            if t is not track and t.confirmed and t.misses < 3 and not t.inert
        ]
        crowded = any(overlap(found.box, other) > CROWDED_SHARE for other in around)
        box = association.reconcile(
            track,
            found.box,
            picture.frame.size,
            crowded=crowded,
            alike=(self._observer.evidence([found.look], track.looks) or 0) > 0.5,
        )
        whole = abs(math.log(box.height / found.box.height)) < 0.12
        followed = track.in_view
        track.correct(picture.frame, found.detection, box)
        if whole:
            track.sized_s = track.time_s
        if whole and (not crowded or not followed):
            detection = found.detection if box == found.box else Detection(box, 1.0)
            track.template = take_template(picture, self.motion, detection, found.covers)
        if found.likely:
            self._believe(track, found)
        if found.sure:
            track.search_due, track.sure_s = False, track.time_s
            if whole and not crowded:
                track.looks = self._observer.keep(track.looks, [found.look])

    def _may_start(self, found: Candidate) -> bool:
        box, arrived = found.box, self.motion.filled(found.box) > PRESENT_SHARE
        if self._at_side(box) and box.width < SLIVER_ASPECT * box.height:
            return False
        if stature(box) < self._smallest_px * (ARRIVED_SIZE if arrived else 1):
            return False
        return found.sure

    def _at_side(self, box: Box) -> bool:
        return box.x1 < 0.01 * self._bounds.x2 or box.x2 > 0.99 * self._bounds.x2

    def _start(self, picture: Picture, held: Sequence[Picture], found: Candidate) -> None:
        frame, box = picture.frame, found.box
        place = Place(frame.time_s, box, True, True, found.detection.skeleton)
        template = take_template(picture, self.motion, found.detection, found.covers)
        track = Track(box, template, place, place, frame.time_s, frame.time_s, box.height)
        track.sure_s = track.sized_s = track.changed_s = frame.time_s
        track.looks, track.trail = [found.look], {frame.index: place}
        if self.motion.filled(box) < PRESENT_SHARE:
            track.figure = Figure(picture, box)
            self.motion.unlearn(box)
        twins = (t for t in self.tracks if overlap(box, t.box) > 0.5 and not t.misses)
        track.twin = next(twins, None)
        self._believe(track, found)
        if not self._at_side(box):
            between.trace_back(track, self.tracks, held)
        self.tracks.append(track)

    def _believe(self, track: Track, found: Candidate) -> None:
        present = self.motion.filled(found.box) > PRESENT_SHARE
        track.belief += (
            max(0.0, found.certainty) + SURE_BELIEF * found.sure + PRESENT_BELIEF * present
        )
        part = any(track.box.covered_by(o) > PART_SHARE for o in others_of(track, self.tracks))
        needed = BELIEF_PART if part else BELIEF_STILL if track.figure else BELIEF
        track.confirmed |= track.belief >= needed

    def _shows_life(self, track: Track, figure: Figure, picture: Picture) -> bool:
        moved = math.dist(track.box.centre, track.first.box.centre) / stature(track.box)
        others = [
            t.box.grown(1 + min(t.speed, 0.4)) if t.in_view or t.misses else landing(t)
            for t in self.tracks
            if t is not track
        ]
        if track.in_view and moved > (0.5 if any(map(track.box.shared_area, others)) else 0.15):
            return True
        return figure.shows_life(picture, others)

    def _is_over(self, track: Track) -> bool:
        if not track.confirmed:
            return track.misses > TRIAL_MISSES or (
                track.time_s - track.first.time_s > TRIAL_S and not track.belief > BELIEF
            )
        inside = track.box.covered_by(self._bounds)
        if inside < 0.25:
            return True
        if (
            track.misses
            and (inside < 0.7 or track.box.y2 >= self._bounds.y2)
            and not track.in_view
            and not track.search_due
        ):
            return self.motion.filled(track.last.box) < PRESENT_SHARE
        return track.time_s - track.seen_s > self._config.lost_s
