"""coopd's own tracker: detect now and then, and follow cheaply in between."""

from collections.abc import Sequence

from coopd.api import Box, Detection, Frame, PeopleDetector
from coopd.config.tracking import TrackingConfig
from coopd.tracking import association, between, candidates, sizing
from coopd.tracking.candidates import Candidate
from coopd.tracking.fallen import FloorSearch, landing
from coopd.tracking.lifecycle import Lifecycle
from coopd.tracking.looks import Observer, take_template
from coopd.tracking.motion import Motion
from coopd.tracking.picture import Picture
from coopd.tracking.schedule import Schedule
from coopd.tracking.template import Match
from coopd.tracking.track import VOUCH_S, Track

MAX_PEOPLE = 64
"""Tracks at once. Past this, newcomers wait for a free place, the surest first."""
REST_S = 2.0
"""Once everyone has been motionless for this long, the gate decides which frames are read."""


class Pursuit:
    """The tracks of one stream."""

    def __init__(
        self, config: TrackingConfig, detector: PeopleDetector, observer: Observer, first: Picture
    ) -> None:
        size = first.frame.size
        self.tracks: list[Track] = []
        self.motion = Motion(first)
        self._detector = detector
        self._observer = observer
        self._schedule = Schedule(detector.passes_per_s, config.max_side_px, size)
        self._lifecycle = Lifecycle(self.motion, size, self._schedule.largest_px, config.lost_s)
        self._floor = FloorSearch(detector, observer, self.motion)

    @property
    def at_rest(self) -> bool:
        return all(t.confirmed and t.time_s - t.changed_s > REST_S for t in self.tracks)

    def rest(self, frame: Frame) -> None:
        """Take a frame that is known to show nothing new, without reading its pixels."""
        for track in self.tracks:
            track.velocity = 0.0, 0.0
            track.advance(frame, Match(track.box, unchanged=True))

    def step(self, picture: Picture, held: Sequence[Picture], pace: float) -> list[Track]:
        """Bring every track up to a new frame, amend the held ones, and return those given up."""
        time_s = picture.frame.time_s
        present = [track for track in self.tracks if track.in_view or not track.misses]
        sought = [landing(track) for track in self.tracks if track.search_due]
        self.motion.see(picture, [track.expected(time_s) for track in present] + sought)
        between.advance(self.tracks, picture, self.motion)
        stirs = self.motion.unexplained([track.box for track in present])
        if self._schedule.due(time_s, self.tracks, stirs, pace, steady=self.motion.steady):
            self._detect(picture, held, stirs)
        self._lifecycle.notice_life(self.tracks, picture)
        over = [track for track in self.tracks if self._lifecycle.is_over(track)]
        self.tracks = [track for track in self.tracks if track not in over]
        return over

    def _detect(self, picture: Picture, held: Sequence[Picture], stirs: Sequence[Box]) -> None:
        frame = picture.frame
        search = self._schedule.search(frame.time_s, self.tracks, stirs, steady=self.motion.steady)
        detections = self._detector.detect(frame, search)
        confident = self._detector.confident_score
        found = candidates.select(detections, confident, picture, self.motion, self._observer)
        pairs = association.match(self.tracks, found, self._observer, steady=self.motion.steady)
        sure = {track: candidate for track, candidate in pairs.items() if candidate.sure}
        for track, candidate in sure.items():
            self._hit(track, picture, candidate)
        for track in (each for each in self.tracks if each not in sure):
            lying = self._floor.find(track, self.tracks, picture, detections, search.side_px)
            stayed = track in pairs and pairs[track].likely and track.is_in_place(pairs[track].box)
            if lying and (lying.score or not stayed):
                track.correct(frame, lying, lying.box)
                track.template = take_template(picture, self.motion, lying, ())
                track.velocity = 0.0, 0.0
            elif track in pairs and not track.unchanged:
                self._hit(track, picture, pairs[track])
            else:
                track.miss(crowded=sizing.is_crowded(track, track.box, self.tracks))
        fresh = [c for c in found if c not in pairs.values() and self._lifecycle.may_start(c)]
        for candidate in fresh[: MAX_PEOPLE - len(self.tracks)]:
            self.tracks.append(self._lifecycle.start(candidate, self.tracks, picture, held))
        self._schedule.note(stirred=bool(stirs), newcomers=bool(fresh))
        self.motion.mute(stir for stir in stirs if not any(stir.shared_area(c.box) for c in found))

    def _hit(self, track: Track, picture: Picture, found: Candidate) -> None:
        """Only a view of the whole person, clear of others, may change how they are known."""
        crowded = sizing.is_crowded(track, found.box, self.tracks)
        evidence = self._observer.evidence([found.look], track.looks)
        box = sizing.reconcile(track, found.box, picture.frame.size, evidence, crowded=crowded)
        vouched_lately = track.time_s - track.vouched.time_s < VOUCH_S
        suspect = track.mingled and vouched_lately and (evidence or 0) < 0
        whole, followed = sizing.agree(box, found.box), track.in_view
        track.correct(picture.frame, found.detection, box)
        if whole:
            track.sized_s = track.time_s
        if whole and not (crowded and followed):
            detection = found.detection if box == found.box else Detection(box, 1.0)
            track.template = take_template(picture, self.motion, detection, found.covers)
        if found.likely:
            self._lifecycle.believe(track, found, self.tracks)
        if found.sure:
            track.search_due, track.sure_s = False, track.time_s
        if found.sure and whole and not (crowded or suspect):
            track.vouched = track.last
            track.looks = self._observer.keep(track.looks, [found.look])
