"""One tracker on one copy of one clip, and its score."""

import functools
import random
import runpy
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import cv2

from coopd.api import Frame, View
from coopd.api.backends import PeopleDetector
from coopd.api.readings import FACE, SKELETON
from coopd.config.load import from_table
from coopd.config.schema import Config
from coopd.engine.analysis import Analysis, Readers
from coopd.engine.budget import Budget
from coopd.engine.plan import Plan
from coopd.engine.tracking_stage import TrackingStage
from coopd.export.trails import Trails
from coopd.models.catalogue import DETR
from coopd.models.folder import model_file
from coopd.perception.face import FaceReader
from coopd.perception.people import create_detector
from coopd.perception.skeleton import SkeletonReader
from coopd.records import Results
from coopd.sources.decode import read_frames
from coopd.tracking.factory import TrackerFactory
from coopd.tracking.parameters import FITTED, Parameters
from coopd.tracking.results import TrackedFrame
from testbed.copies import Copy, with_masks
from testbed.data import SHARED
from testbed.detector_cache import CachedDetr
from testbed.labels import Truth, read_truth, truth_file
from testbed.tracking_metrics import Counts, count

DROPPED_SHARE = 0.02
"""Of a camera's frames. Four busy cameras on two cores lose far fewer."""


@dataclass(frozen=True)
class Setup:
    tracker: str = "coopd"
    people: str = DETR.name
    body_only: bool = False
    parameters: Parameters = FITTED
    masked: bool = False
    """Masks are drawn on the labelled faces."""
    live: bool = False
    """The frames come as a camera's do: every one is decoded, and a few are dropped."""

    @property
    def config(self) -> Config:
        return from_table(
            {
                "models": {"people": self.people},
                "tracking": {"tracker": self.tracker},
                "privacy": {"body_only": self.body_only},
            }
        )


@dataclass(frozen=True)
class Outcome:
    tracks: Truth = field(repr=False)
    passages: int
    counts: Counts | None
    """Where bodies are labelled."""
    own_tracks: int | None
    """Where faces are: how many of those who came near have a track that is nobody else's."""
    megapixels_per_s: float
    """DETR's work, to which its time is in proportion."""


@functools.cache
def detector_named(name: str) -> PeopleDetector:
    cv2.setNumThreads(1)
    config = Setup(people=name).config
    return CachedDetr(model_file(config, DETR)) if name == DETR.name else create_detector(config, 1)


def tracked(setup: Setup, frames: Iterable[Frame]) -> Iterator[TrackedFrame]:
    trackers = TrackerFactory(setup.config, detector_named(setup.people), 1, setup.parameters)
    return TrackingStage(trackers.create, Budget(setup.config.tracking.rate_hz)).run(frames)


@functools.cache
def readers() -> Readers:
    return {SKELETON: SkeletonReader(Setup().config).read, FACE: FaceReader(Setup().config).read}


def analysed(
    setup: Setup,
    footage: Copy | Iterable[Frame],
    only: Sequence[str] = (),
    view: View | None = None,
) -> Results:
    """The plugins' results, on tracks from the cached detector."""
    analysis = Analysis(Plan(setup.config, only).steps(None), readers(), view or View())
    frames = frames_of(setup, footage) if isinstance(footage, Copy) else footage
    return Results.of(analysis.run(tracked(setup, frames)))


def frames_of(setup: Setup, copy: Copy) -> Iterator[Frame]:
    chance = random.Random(0)
    frames: Iterator[Frame] = read_frames(copy.file(), rate_hz=setup.config.tracking.rate_hz)
    if setup.live:
        frames = (frame for frame in read_frames(copy.file()) if chance.random() > DROPPED_SHARE)
    if setup.masked:
        faces = copy.placed(read_truth(copy.source))
        frames = (with_masks(frame, faces[frame.index]) for frame in frames)
    return frames


def run(setup: Setup, copy: Copy) -> Outcome:
    detector, trails, passages = detector_named(setup.people), Trails(), set[int]()
    pixels, time_s = _work(detector), 0.0
    for result in tracked(setup, frames_of(setup, copy)):
        trails.add(result)
        passages -= {absorbed for absorbed, _ in result.merged}
        passages |= {seen.passage for seen in result.sightings if not seen.scenery}
        time_s = result.frame.time_s
    tracks, labels = copy.restored(trails.by_frame(passages)), truth_file(copy.source)
    counts = own = None
    if labels and ".faces." in labels.name:
        own = own_tracks(copy.labels(read_truth(copy.source)), tracks, copy.rate_hz)
    elif labels:
        counts = count(copy.labels(read_truth(copy.source)), tracks)
    cost = (_work(detector) - pixels) / time_s / 1e6
    return Outcome(tracks, len(passages), counts, own, cost)


def _work(detector: PeopleDetector) -> float:
    return detector.network.pixels if isinstance(detector, CachedDetr) else 0.0


def own_tracks(faces: Truth, tracks: Truth, rate_hz: float) -> int:
    """By the scorer that comes with the evaluation data."""
    scorer = runpy.run_path(str(SHARED / "tools" / "score_gate.py"))

    def rows(frames: Truth, least_px: float) -> dict[int, list[tuple[float, ...]]]:
        return {
            frame: [
                (n, b.x1, b.y1, b.width, b.height) for n, b in boxes.items() if b.width >= least_px
            ]
            for frame, boxes in frames.items()
        }

    near = {frame: found for frame, found in rows(faces, scorer["NEAR_PX"]).items() if found}
    seen = Counter(face[0] for found in near.values() for face in found)
    near_frames = {who: n for who, n in seen.items() if n >= scorer["NEAR_S"] * rate_hz}
    return int(scorer["own_tracks"](near, rows(tracks, 0), near_frames))
