"""coopd's tracker: tracking by detection, with the detector run only now and then.

For each frame it predicts, follows templates and faces, detects if the scheduler says so, and moves
each track between its states. Frames are held back a little, so that later ones can correct them.

Pixels that have not changed since a detection still show that person, so someone who sits or lies
for an hour is one passage whether or not the detector finds them.
"""

import itertools
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from coopd.api import Box, Frame
from coopd.api.backends import Detection, FaceDetector, PeopleDetector, Search, profile_of
from coopd.config.tracking import TrackingConfig
from coopd.tracking import faces, lifecycle
from coopd.tracking.association import Association
from coopd.tracking.background import BackgroundModel
from coopd.tracking.candidates import Candidate, candidates
from coopd.tracking.floor import FloorSearch
from coopd.tracking.geometry import occluders, visible_share
from coopd.tracking.identity import Identities
from coopd.tracking.kalman import BOTTOM, Measurement, Part
from coopd.tracking.newcomer import traced_filter
from coopd.tracking.parameters import Parameters
from coopd.tracking.picture import Picture
from coopd.tracking.reid import ReidModel
from coopd.tracking.results import Sighting, TrackedFrame
from coopd.tracking.scenery import Figure, faintness
from coopd.tracking.scheduler import MotionGate, Scheduler
from coopd.tracking.template import Template
from coopd.tracking.track import Observation, State, Track


class SparseTracker:
    """A `Tracker` for one stream, and the only writer of its tracks."""

    def __init__(
        self,
        first: Frame,
        config: TrackingConfig,
        detector: PeopleDetector,
        face_detector: FaceDetector | None,
        reid: ReidModel,
        parameters: Parameters,
        look_at: Sequence[Box] = (),
    ) -> None:
        self.tracks: list[Track] = []
        self._detector, self._face_detector, self._reid = detector, face_detector, reid
        self._size, self._time_s, self._lost_s = first.size, first.time_s, config.lost_s
        self._p = p = parameters
        profile = profile_of(detector)
        self._picture = Picture(first, p.picture_px)
        self._background = BackgroundModel(self._picture, p)
        self._gate = MotionGate(p)
        self._scheduler = Scheduler(
            detector.passes_per_s, profile, config.max_side_px, first.size, p
        )
        self._association = Association(reid, profile, p)
        self._floor = FloorSearch(detector, reid, self._background, p, look_at)
        self._identities = Identities(config, reid, p)
        self._held: deque[Picture] = deque()
        self._ended: list[Track] = []
        """Those that still have boxes in the held frames."""

    def update(self, frame: Frame, pace: float = 1.0) -> list[TrackedFrame]:
        step_s, self._time_s = frame.time_s - self._time_s, frame.time_s
        self._picture = Picture(frame, self._p.picture_px)
        if step_s > self._lost_s / 2:
            self._bridge(step_s)
        if self._gate.opens(frame, self.tracks):
            self._step(step_s, pace)
        else:
            for track in self.tracks:
                if track.motionless:
                    self._see(track)
        for box in self._floor.sweep(frame, self.tracks):
            self._start_lying(box)
        for track in list(self.tracks):
            track.filter.hold(frame.index)
            self._review_presence(track)
        self._held.append(self._picture)
        due = sum(frame.time_s - each.frame.time_s >= self._p.lag_s for each in self._held)
        return [self._publish() for _ in range(due)]

    def flush(self) -> list[TrackedFrame]:
        for track in list(self.tracks):
            self._end(track)
        return [self._publish() for _ in range(len(self._held))]

    def _bridge(self, gap_s: float) -> None:
        """Discount a gap in the frames, so that it loses nobody. A long gap ends every track."""
        for track in list(self.tracks):
            track.seen_s += gap_s - self._p.lag_s
            track.changed_s += gap_s - self._p.lag_s
            if gap_s > 2 * self._p.sweep_s + self._lost_s:
                self._end(track)

    def _step(self, step_s: float, pace: float) -> None:
        """Track one frame: predict, follow templates and faces, and detect if a pass is due."""
        inside = [track for track in self.tracks if track.state is not State.OUTSIDE]
        for track in inside:
            if not track.anchored:
                track.filter.predict(step_s)
        people = [track.box for track in inside if track.in_view]
        # Whoever may have fallen must not be learnt as a part of the scene.
        lost = (
            t for t in inside if not t.in_view and lifecycle.may_be_lying(t, self._time_s, self._p)
        )
        self._background.update(self._picture, [*people, *map(self._floor.landing, lost)])
        # The nearest go first, since they hide those behind.
        for track in sorted(inside, key=lambda each: -each.box.y2):
            self._follow_template(track)
        motion, steady = self._background.motion_regions(people), self._background.steady
        search = self._scheduler.plan(self._time_s, self.tracks, motion, pace, steady=steady)
        if self._face_detector:
            found = faces.find_faces(
                self._face_detector, self._picture, inside, self._p, eager=bool(search)
            )
            for track, face in found.items():
                self._follow_face(track, face)
        if search:
            self._detect(inside, search, motion)
            self._reidentify()
        for track in self.tracks:
            self._review_life(track)

    def _follow_template(self, track: Track) -> None:
        expected, match = track.filter.box(Part.TEMPLATE), None
        # A lost or anchored track does not go searching. It only notices if all is as it was.
        searches = track.in_view and not track.anchored
        if searches or track.template.is_at(expected):
            variances = track.filter.centre_variances(Part.TEMPLATE)
            in_front = occluders(track.box, self._others(track))
            match = track.template.find(self._picture, expected, variances, in_front)
        # Without foreground, a match counts only if it moves and the track score is high.
        doubtful = match and (match.unchanged or track.score < self._p.confirm_score)
        if match and doubtful and self._background.is_foreground(match.box) is False:
            match = None
        if not (match and match.unchanged):
            track.changed_s = self._time_s
        if match and (match.unchanged or searches):
            track.filter.update_centre(Part.TEMPLATE, match.box.centre, match.variances)
            self._see(track)
            track.anchored |= match.unchanged and track.state is State.STATIC
            if track.anchored or self._time_s - track.changed_s > self._p.lag_s:
                track.filter.stop()

    def _follow_face(self, track: Track, face: Box) -> None:
        measurement = faces.face_measurement(face, self._p)
        if faces.is_followed(track, self._time_s, self._p):
            track.filter.update(measurement)
        else:
            track.filter.attach(Part.FACE, face, measurement.variances[0])
        track.face_s = self._time_s
        self._see(track, Observation(face=face))

    def _detect(self, inside: Sequence[Track], search: Search, motion: Sequence[Box]) -> None:
        """Run the detector, update matched and missed tracks, and start new ones."""
        p, picture = self._p, self._picture
        detections = self._detector.detect(picture.frame, search)
        found = candidates(detections, self._detector, picture, self._background, self._reid, p)
        pairs = self._association.match(inside, found, self._time_s)
        matched = {track: each for track, (each, _) in pairs.items()}
        for track, (each, measurement) in pairs.items():
            self._hit(track, each, measurement)
        spare = [each for each in found if each not in matched.values()]
        for track in (each for each in inside if each not in matched):
            if self._search_floor(track, detections, search):
                spare = [each for each in spare if each.box.overlap(track.detected_box) < 1 / 2]
            else:
                self._miss(track)
        newcomers = [each for each in spare if self._may_start(each)]
        matched |= {self._start(c): c for c in newcomers[: p.max_tracks - len(self.tracks)]}

        people = [(t.box, t.identity.views[-1]) for t in inside if t.state is State.CONFIRMED]
        for track in (each for each in matched if each.figure):
            track.faintness += faintness(matched[track], people, p)
        sure = [track for track, each in matched.items() if each.log_odds > p.confirm_score / 2]
        self._identities.tell_apart(sure, self.tracks)
        nobody = [each for each in motion if not any(each.shared_area(c.box) for c in found)]
        self._background.mute(nobody)
        self._scheduler.note(len(motion), len(nobody), newcomers=bool(newcomers))

    def _hit(self, track: Track, found: Candidate, measurement: Measurement) -> None:
        """Update a track with the detection that was matched to it."""
        p = self._p
        track.filter.update(measurement)
        track.found_lying &= found.box.width > found.box.height
        track.score = min(max(track.score, 0) + found.evidence(p), 2 * p.confirm_score)
        if faces.head_log_odds(track.face, found.box, p) < 0:
            track.face_s = -math.inf  # It is someone else's, as when their own is masked.
        clear = visible_share(found.box, self._size, found.in_front) > 1 - p.min_visible
        whole = (measurement.known[BOTTOM] or found.hidden[BOTTOM]) and not found.at_side
        self._retake_template(track, found.detection, found.in_front)
        if (found.log_odds > 0 and clear and whole) or track.state is State.TENTATIVE:
            self._identities.observe(track.identity, found.descriptor)
            index = self._picture.frame.index
            track.history[index] = replace(track.history[index], descriptor=found.descriptor)

    def _miss(self, track: Track) -> None:
        """Lower the score of a track that the detector missed, as far as it could be seen."""
        p, tentative = self._p, track.state is State.TENTATIVE
        if track.face_s == self._time_s or (track.motionless and not tentative):
            return
        others = self._others(track)
        visible = visible_share(track.box, self._size, occluders(track.box, others))
        track.score = max(track.score - p.miss_cost * (tentative or visible), -p.miss_cost)
        alone = all(track.box.overlap(other) < p.min_visible for other in others)
        followed = track.seen_s == self._time_s and self._background.is_foreground(track.box)
        if track.state is State.CONFIRMED and not (alone and followed and track.score > 0):
            track.state = State.LOST
            # The template may have strayed, so boxes that rest on it alone are withdrawn.
            for each in (*self._held, self._picture):
                if each.frame.time_s > max(track.detected_s, track.face_s):
                    track.history.pop(each.frame.index, None)

    def _search_floor(self, track: Track, upright: Sequence[Detection], search: Search) -> bool:
        """Returns whether a person whom the detector missed was found lying."""
        if track.found_lying and not track.motionless and self._stays_lying(track):
            return True
        others = [t.box for t in self.tracks if t is not track and t.state is State.CONFIRMED]
        worthwhile = lifecycle.may_be_lying(track, self._time_s, self._p)
        body = self._floor.remains(track, others) if worthwhile else None
        track.remains = body is not None
        if body is None:
            return False
        found = list(upright)
        due = self._time_s - track.turned_s > self._p.floor_search_s
        looks = due and not self._background.is_moving(body)
        if looks:
            track.turned_s = self._time_s
            found += self._floor.detect_turned(self._picture.frame, body, search.side_px)
        best = self._floor.best(track, body, found, self._picture)
        if best and not best.score:
            is_known = track.in_view and track.detected_box.iou(body) > self._p.min_visible
            is_known &= track.detected_box.width > track.detected_box.height
            may_be_new = looks and track.state is not State.TENTATIVE
            if not (is_known or (may_be_new and self._floor.bears_out(self._picture.frame, body))):
                return False
        if best:
            track.filter.update(self._association.lying_measurement(best.box))
            track.filter.stop()
            track.score = 2 * self._p.confirm_score
            self._retake_template(track, best, ())
        return best is not None

    def _stays_lying(self, track: Track) -> bool:
        if self._time_s - track.turned_s > self._p.floor_search_s:
            track.turned_s = self._time_s
            track.found_lying = self._floor.is_still_there(self._picture.frame, track)
        if track.found_lying:
            track.filter.update(self._association.lying_measurement(track.detected_box))
            track.filter.stop()
            self._retake_template(track, Detection(track.detected_box, 0.0), ())
        return track.found_lying

    def _start_lying(self, box: Box) -> None:
        """Confirm a track for someone found lying, reusing one there that was never upright."""
        known = [track for track in self.tracks if track.box.overlap(box) > 1 / 2]
        if not known:
            parts = self._detector, self._picture, self._background, self._reid, self._p
            known = [self._start(each) for each in candidates([Detection(box, 1.0)], *parts)]
        for track in (each for each in known[:1] if each.standing_px < box.width):
            self._background.forget(box)
            track.found_lying, track.turned_s = True, self._time_s
            track.state, track.figure, track.anchored = State.CONFIRMED, None, False
            track.score = 2 * self._p.confirm_score

    def _may_start(self, found: Candidate) -> bool:
        """Whether a detection may start a track. Not if its face is already being followed."""
        followed = (track.face for track in self.tracks if track.face_s == self._time_s)
        known = any(faces.is_head(face, found.box, self._p) for face in followed)
        return found.log_odds > 0 and self._scheduler.is_large_enough(found.box) and not known

    def _start(self, found: Candidate) -> Track:
        p, picture, box = self._p, self._picture, found.box
        identity = self._identities.create(found, self._time_s)
        template = Template.take(found.detection, found.in_front, picture, self._background, p)
        in_front = occluders(box, [track.box for track in self.tracks if track.in_view])
        held = () if identity.entered else self._held
        box_filter = traced_filter(template, picture.frame, held, in_front, p)
        box_filter.update(self._association.first_measurement(found))
        score = min(found.evidence(p), p.confirm_score)
        track = Track(identity, box_filter, template, Figure(picture, box, p), score)
        track.changed_s = self._time_s
        if self._background.steady and not self._background.is_foreground(box):
            self._background.forget(box)
        self._note_detection(track, found.detection)
        self.tracks.append(track)
        return track

    def _retake_template(self, track: Track, found: Detection, in_front: Sequence[Box]) -> None:
        track.template = Template.take(found, in_front, self._picture, self._background, self._p)
        self._note_detection(track, found)

    def _note_detection(self, track: Track, found: Detection) -> None:
        track.filter.attach(Part.TEMPLATE, found.box)
        track.detected_s, track.remains = self._time_s, False
        box = track.box.clipped(self._size)
        if box.height > min(track.standing_px, self._p.slenderness * box.width):
            track.standing_px = box.height
        so_far = track.history.get(self._picture.frame.index, Observation())
        face = so_far.face if track.face_s == self._time_s else None
        self._see(track, Observation(found.score > 0, found.skeleton, face))
        # The smoother bridges whatever gap the held frames have.
        for each in self._held:
            track.history.setdefault(each.frame.index, Observation())

    def _see(self, track: Track, how: Observation | None = None) -> None:
        """Record that the person was found in this frame, by any means."""
        track.history[self._picture.frame.index] = how or Observation()
        track.seen_s = self._time_s
        if track.state is State.LOST:
            track.state = State.CONFIRMED

    def _reidentify(self) -> None:
        """Undo ID switches, merge young tracks with lost ones, and recognise those who return."""
        known = [track for track in self.tracks if track.state in (State.CONFIRMED, State.LOST)]
        for one, other in itertools.combinations(known, 2):
            if self._identities.are_swapped(one.identity, other.identity):
                self._identities.swap(one.identity, other.identity)
            elif self._identities.have_strayed(one.identity, other.identity):
                self._identities.reclaim(one.identity, other.identity)
            else:
                continue
            one.identity, other.identity = other.identity, one.identity
        self._identities.review_crossings(self.tracks, self._time_s)
        for young, lost in self._identities.rejoined(self.tracks, self._time_s):
            young.identity = self._identities.joined(young.identity, lost.identity)
            young.standing_px = max(young.standing_px, lost.standing_px)
            self.tracks.remove(lost)
        self._identities.recognise(self.tracks, self._time_s)

    def _review_life(self, track: Track) -> None:
        """Move a track on from tentative or static, once there is evidence for it."""
        if track.figure and self._has_come_alive(track, track.figure):
            track.figure, track.anchored = None, False
        proven = track.state is State.TENTATIVE and lifecycle.is_proven(track, self._p)
        if proven or track.state is State.STATIC:
            track.state = State.STATIC if track.figure else State.CONFIRMED

    def _has_come_alive(self, track: Track, figure: Figure) -> bool:
        """Whether a static figure has proved to be a person.

        It does so by travelling or, unless it may be a reflection, by arriving or moving on the
        spot.
        """
        if track.detected_s == self._time_s and lifecycle.has_travelled(track, self._size, self._p):
            return True
        arrived = not track.anchored and self._background.is_foreground(
            track.box.clipped(self._size)
        )
        others = [other.grown(1 + self._p.box_margin) for other in self._others(track)]
        judged = track.detected_s > track.identity.first_s and track.faintness <= 0
        return (arrived or figure.shows_life(self._picture, others)) and judged

    def _review_presence(self, track: Track) -> None:
        """Notice that a person has left the picture, and give up a track that is past hope."""
        unseen_s = self._time_s - track.seen_s
        unproven = track.state in (State.TENTATIVE, State.STATIC)
        left = unseen_s > 0 and lifecycle.has_left(track, self._size, self._p)
        for_good = left and (unproven or lifecycle.is_passing_under(track, self._size, self._p))
        if for_good or (unproven and track.score <= 0) or unseen_s > self._lost_s:
            self._end(track)
        elif left and track.state is not State.OUTSIDE:
            track.state = State.OUTSIDE
            self._identities.retire(track.identity, track.detected_s)

    def _end(self, track: Track) -> None:
        self.tracks.remove(track)
        if track.state is not State.TENTATIVE:
            self._ended.append(track)
        if track.state in (State.CONFIRMED, State.LOST):
            self._identities.retire(track.identity, track.detected_s)

    def _others(self, track: Track) -> list[Box]:
        """The boxes of everyone else in view, less anchored scenery."""
        return [t.box for t in self.tracks if t is not track and t.in_view and not t.anchored]

    def _publish(self) -> TrackedFrame:
        """Release the oldest held frame, with its smoothed boxes."""
        frame, sightings = self._held.popleft().frame, []
        for track in (*self.tracks, *self._ended):
            box, how = track.filter.release(frame.index), track.history.pop(frame.index, None)
            if box is None or how is None or track.state is State.TENTATIVE:
                continue
            box = box.clipped(frame.size)
            if min(box.width, box.height) >= 1:
                passage, person = self._identities.numbers(track.identity)
                static = track.state is State.STATIC
                seen = how.detected, static, how.skeleton, how.face, track.found_lying
                sightings.append(Sighting(passage, person, box, *seen, how.descriptor))
        over = (track.identity.passage for track in self._ended if not track.history)
        ended = tuple(filter(None, over))
        self._ended = [track for track in self._ended if track.history]
        return TrackedFrame(frame, tuple(sightings), self._identities.take_merges(), ended)
