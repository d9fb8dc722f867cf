"""The original gait method, to compare with: a skeleton on every frame, and the hips' speed."""

import math
from collections import Counter, defaultdict, deque
from statistics import fmean

from coopd.api import Point, View
from coopd.api.readings import SKELETON
from coopd.engine.analysis import Analysis
from coopd.perception.skeleton import SkeletonReader
from coopd.tracking.results import TrackedFrame
from coopd_plugins.gait import limbs
from coopd_plugins.gait.settings import GaitSettings

SETTINGS = GaitSettings()
VOTE_FRAMES = 10
SMOOTH_FRAMES = 5


class Original:
    """Watches one clip, with coopd's tracks and skeletons."""

    def __init__(self, reader: SkeletonReader) -> None:
        self.kinds: set[str] = set()
        self.speeds_mps: defaultdict[int, list[float]] = defaultdict(list)
        self._analysis = Analysis([], {SKELETON: reader.read}, View())
        self._hips: dict[int, tuple[float, Point]] = {}
        self._votes: defaultdict[int, deque[str]] = defaultdict(lambda: deque(maxlen=VOTE_FRAMES))

    def watch(self, tracked: TrackedFrame) -> None:
        now_s = tracked.frame.time_s
        for person in self._analysis.people(tracked.frame, tracked.sightings):
            skeleton, number = person.get(SKELETON), person.passage.number
            if not skeleton or not (hips := skeleton.joint(*limbs.HIPS)):
                continue
            speeds, votes = self.speeds_mps[number], self._votes[number]
            if number in self._hips:
                then_s, before = self._hips[number]
                moved_m = math.dist(hips, before) * SETTINGS.stature_m / person.box.height
                speeds.append(moved_m / (now_s - then_s))
            self._hips[number] = now_s, hips
            if (limbs.tilt_deg(skeleton) or 0) > SETTINGS.lying_tilt_deg:
                votes.append("person_down")
            elif speeds and fmean(speeds[-SMOOTH_FRAMES:]) > SETTINGS.running_speed_mps:
                votes.append("running")
            else:
                votes.append("walking")
            kind, count = Counter(votes).most_common(1)[0]
            if count >= VOTE_FRAMES / 2 and kind != "walking":
                self.kinds.add(kind)
