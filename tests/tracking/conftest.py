from collections import Counter, defaultdict

import pytest

from coopd.config.load import from_table
from coopd.engine.budget import FACES_SLOWEST_AT, Budget
from coopd.engine.tracking_stage import TrackingStage
from coopd.export.trails import Trails
from coopd.perception.people import create_detector
from coopd.tracking.factory import TrackerFactory


class Counted:
    """A detector that notes when it ran."""

    def __init__(self, detector):
        self.confident_score, self.passes_per_s = detector.confident_score, detector.passes_per_s
        self._detector, self.times_s = detector, []

    def detect(self, frame, search):
        self.times_s.append(frame.time_s)
        return self._detector.detect(frame, search)


class Outcome:
    """A followed stream, checked against the contract of `TrackedFrame` on the way."""

    def __init__(self, results, passes_s):
        self.times_s, self.passes_s, self.trails = [], passes_s, Trails()
        self.passages = defaultdict(list)
        closed = set()
        for result in results:
            assert not self.times_s or result.frame.time_s > self.times_s[-1]
            self.times_s.append(result.frame.time_s)
            self.trails.add(result)
            for absorbed, kept in result.merged:
                assert {absorbed, kept} <= self.passages.keys() - closed
                both = self.passages[kept] + self.passages.pop(absorbed)
                self.passages[kept] = sorted(both, key=lambda pair: pair[0])
                closed.add(absorbed)
            assert max(Counter(s.passage for s in result.sightings).values(), default=1) == 1
            for seen in result.sightings:
                assert seen.passage not in closed
                assert seen.box == seen.box.clipped(result.frame.size)
                self.passages[seen.passage].append((result.frame.time_s, seen))
            assert set(result.ended) <= self.passages.keys() - closed
            closed.update(result.ended)

    @property
    def alive(self):
        """The sightings of each passage that is not scenery, with their times."""
        return [seen for seen in self.passages.values() if not seen[-1][1].scenery]

    @property
    def persons(self):
        return [seen[-1][1].person for seen in self.alive]


@pytest.fixture(scope="session")
def detr(models):
    return create_detector(models, 1)


@pytest.fixture
def followed(request):
    def follow(frames, detector=None, config=None, pace=1.0, **tracking):
        """With a stand-in detector, no model is loaded."""
        counted = Counted(detector or request.getfixturevalue("detr"))
        config = config or from_table(
            {"tracking": tracking, "privacy": {"body_only": bool(detector)}}
        )
        create = TrackerFactory(config, counted, 1).create
        return Outcome(
            TrackingStage(create, Budget(config.tracking.rate_hz, pace * FACES_SLOWEST_AT)).run(
                frames
            ),
            counted.times_s,
        )

    return follow
