"""From tracks to passages and persons: numbering, merging, and recognising who returns."""

import itertools
import math
from collections.abc import Sequence

from coopd.api import Frame
from coopd.config.tracking import TrackingConfig
from coopd.tracking.gallery import HUDDLE_EVIDENCE, Departure, Gallery
from coopd.tracking.looks import Observer
from coopd.tracking.results import Sighting, TrackedFrame
from coopd.tracking.track import Track, overlap, stature

REVIEW_S = 0.5
YOUNG_S = 4.0
"""For this long, a track may still prove to be someone already known."""
TWIN_SHARE = 0.4
MERGE_EVIDENCE = 0.5
BRISK_SPEED = 1.2
"""In statures a second: how far someone can have gone while hidden."""


class Identities:
    """One stream's numbers. They are given as frames are published, so none goes unused."""

    def __init__(self, config: TrackingConfig, observer: Observer) -> None:
        self._config = config
        self._observer = observer
        self._gallery = Gallery(config, observer)
        self._numbers = itertools.count(1)
        self._leaving: list[Track] = []
        self._merged: list[tuple[int, int]] = []
        self._reviewed_s = -math.inf

    def retire(self, tracks: Sequence[Track]) -> None:
        """Take tracks that were given up. Each ends once its held frames are published."""
        for track in tracks:
            if track.confirmed:
                self._leaving.append(track)
            if track.person is not None and track.figure is None:
                departure = Departure(track.looks, track.last.time_s)
                self._gallery.remember(track.person, departure)

    def review(self, tracks: list[Track], time_s: float) -> None:
        """Now and then, ask of each young track whether it is someone lost, or someone back."""
        self._merge_twins(tracks)
        if time_s - self._reviewed_s < REVIEW_S:
            return
        self._reviewed_s = time_s
        self._gallery.forget(time_s)
        for track in list(tracks):
            age_s = time_s - track.first.time_s
            if not (track.confirmed and self._config.assign_after_s <= age_s <= YOUNG_S):
                continue
            near = track.box.grown(1.2)
            huddled = any(near.shared_area(t.box) for t in tracks if t is not track and t.in_view)
            if earlier := self._lost_self(track, tracks, huddled=huddled):
                self._absorb(track, earlier, tracks)
            elif self._gallery and track.passage and track.person == track.passage:
                claim = self._gallery.claim(track.looks, track.first.time_s, huddled=huddled)
                if claim:
                    track.person, track.looks = claim[0], self._observer.keep(claim[1], track.looks)

    def publish(self, frame: Frame, tracks: Sequence[Track]) -> TrackedFrame:
        sightings = []
        for track in (*tracks, *self._leaving):
            place = track.trail.pop(frame.index, None)
            if place is None or track.distant or not (place.seen and track.confirmed):
                continue
            box = place.box.clipped(frame.size)
            if min(box.width, box.height) >= 1:
                track.passage = track.passage or next(self._numbers)
                track.person = track.person or track.passage
                scenery = track.figure is not None
                sightings.append(
                    Sighting(
                        track.passage, track.person, box, place.detected, scenery, place.skeleton
                    )
                )
        ended = tuple(t.passage for t in self._leaving if t.passage and not t.trail)
        self._leaving = [track for track in self._leaving if track.trail]
        merged, self._merged = tuple(self._merged), []
        return TrackedFrame(frame, tuple(sightings), merged, ended)

    def _merge_twins(self, tracks: list[Track]) -> None:
        """Two tracks that were never apart, and in which the detector now finds one person."""
        for track in list(tracks):
            twin = track.twin
            if twin is None or twin not in tracks or overlap(track.box, twin.box) < TWIN_SHARE:
                track.twin = None
            elif track.confirmed and twin.confirmed and track.last.time_s > track.first.time_s:
                weaker, stronger = sorted((track, twin), key=lambda each: each.sure_s)
                if weaker.sure_s < stronger.sure_s and (weaker.misses or not weaker.last.detected):
                    self._absorb(stronger, weaker, tracks)

    def _lost_self(self, young: Track, tracks: Sequence[Track], *, huddled: bool) -> Track | None:
        """The track that lost its person just before this one found them."""
        best, needed = None, MERGE_EVIDENCE + HUDDLE_EVIDENCE * huddled
        for lost in tracks:
            gap_s = young.first.time_s - lost.last.time_s
            if lost.in_view or not (lost.confirmed and lost.misses and gap_s > 0):
                continue
            start, end = lost.last.box, young.first.box
            distance = math.dist(start.centre, end.centre) / max(stature(start), stature(end))
            evidence = self._observer.evidence(young.looks, lost.looks)
            if distance < 0.5 + BRISK_SPEED * gap_s and evidence and evidence > needed:
                best, needed = lost, evidence
        return best

    def _absorb(self, kept: Track, dropped: Track, tracks: list[Track]) -> None:
        """One track carries on for both, under the numbers of whichever came first."""
        earlier, later = sorted((kept, dropped), key=lambda track: track.passage or math.inf)
        if earlier.passage and later.passage:
            self._merged.append((later.passage, earlier.passage))
        kept.passage, kept.person = earlier.passage, earlier.person
        kept.vouched = max(kept.vouched, dropped.vouched, key=lambda place: place.time_s)
        kept.first = min(kept.first, dropped.first, key=lambda place: place.time_s)
        kept.looks = self._observer.keep(dropped.looks, kept.looks)
        kept.distant &= dropped.distant
        kept.figure = dropped.figure and kept.figure
        kept.tallest_px = max(kept.tallest_px, dropped.tallest_px)
        tracks.remove(dropped)
