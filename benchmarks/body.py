"""Person down, running and speed, each beside the original method: `python -m benchmarks.body`.

Data: UR Fall (Kwolek & Kepski 2014), GMDCSA24 (Alam et al. 2024), KTH (Schuldt et al. 2004),
Weizmann (Blank et al. 2005), PETS 2009 (Ferryman & Shahrokni; boxes by Anton Milan), MOT15 and
Intel's sample videos.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from statistics import median
from xml.etree import ElementTree

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.body_original import Original
from coopd.api import Box, Frame, View
from coopd.cli.setup.models import ensure_models
from coopd.config.load import from_table
from coopd.engine.pipeline import Pipeline
from coopd.perception.skeleton import SkeletonReader
from coopd.records import Results
from coopd.sources.decode import read_frames
from coopd.tracking.results import TrackedFrame
from testbed.body_scenes import SCENES, at_rate, mirrored
from testbed.clips import PETS09
from testbed.data import VIDEO, read_csv
from testbed.labels import read_truth, same_boxes

KINDS = "person_down", "running"
RATES_FPS = 5, 10, 25
PETS09_FPS = 7
STATED = "stated"
"""The source of the composed scenes whose lens is given."""


@dataclass(frozen=True)
class Answer:
    kinds: list[str]
    """One for each event; the original has no events, and gives each kind once."""
    speeds_mps: Mapping[int, float]
    """By passage."""
    boxes: Mapping[int, Mapping[int, Box]]
    """By frame, counted from 1, and by passage."""


class Bench:
    def __init__(self) -> None:
        config = from_table({"sources": {STATED: {"folder": "/", "fov_deg": View.fov_deg}}})
        ensure_models(config)
        self._pipeline = Pipeline(config, ["gait"], threads=1)
        self._reader = SkeletonReader(config)

    def both(self, frames: Iterable[Frame], source: str | None = None) -> tuple[Answer, Answer]:
        """coopd's answer and the original's, from the same tracks."""
        original = Original(self._reader)
        ours = self.ours(frames, source, original.watch)
        speeds = {number: median(v) for number, v in original.speeds_mps.items() if v}
        return ours, Answer(sorted(original.kinds), speeds, ours.boxes)

    def ours(
        self,
        frames: Iterable[Frame],
        source: str | None = None,
        also: Callable[[TrackedFrame], None] = lambda tracked: None,
    ) -> Answer:
        boxes = {}

        def watch(tracked: TrackedFrame) -> None:
            boxes[tracked.frame.index + 1] = {seen.passage: seen.box for seen in tracked.sightings}
            also(tracked)

        results = Results.of(self._pipeline.run(frames, source, watch=watch))
        speeds = {n: p.speed_mps for n, p in results.passages.items() if p.speed_mps is not None}
        return Answer([event.kind for event in results.events.values()], speeds, boxes)


def pets09_floor_m(boxes: Iterable[Box]) -> np.ndarray:
    """Where boxes stand, by the set's own calibration (Tsai's model, in millimetres)."""
    root = ElementTree.parse(PETS09.with_name("View_001.calibration.xml")).getroot()
    c = {name: float(value) for part in root for name, value in part.attrib.items()}
    sensor = (np.array([box.foot for box in boxes]) - (c["cx"], c["cy"])) * (
        c["dpx"] / c["sx"],
        c["dpy"],
    )
    sensor *= 1 + c["kappa1"] * (sensor**2).sum(axis=1, keepdims=True)
    to_world = Rotation.from_euler("xyz", [c["rx"], c["ry"], c["rz"]]).inv()
    rays = to_world.apply(np.column_stack([sensor, np.full(len(sensor), c["focal"])]))
    camera = -to_world.apply(np.array([c["tx"], c["ty"], c["tz"]]))
    return np.asarray((camera - rays * camera[2] / rays[:, 2:])[:, :2] / 1000)


def pets09_speed_error(answer: Answer) -> float:
    """The median over passages, against the true median speed over the same frames."""
    truth = read_truth(PETS09)
    true_mps = defaultdict(list)
    for index, boxes in answer.boxes.items():
        now, before = truth.get(index, {}), truth.get(index - PETS09_FPS, {})
        for passage, who in same_boxes(boxes, now):
            if who in before:
                true_mps[passage].append((now[who], before[who]))
    errors = []
    for passage in true_mps.keys() & answer.speeds_mps.keys():
        here, there = (pets09_floor_m(boxes) for boxes in zip(*true_mps[passage], strict=True))
        speed_mps = np.median(np.linalg.norm(here - there, axis=1))
        errors.append(abs(answer.speeds_mps[passage] / speed_mps - 1))
    return float(median(errors))


def scores(clips: list[dict[str, str]], answers: Mapping[str, Answer]) -> Iterator[tuple[str, str]]:
    for kind in KINDS:
        for column, label in (("must", "found"), ("must_not", "false")):
            paths = [clip["path"] for clip in clips if kind in clip[column].split()]
            given = sum(kind in answers[path].kinds for path in paths)
            yield f"{kind}, {label}", f"{given} of {len(paths)}"


def show(label: str, ours: object, original: object = "") -> None:
    print(f"{label:48}{ours!s:24}{original}", flush=True)


def show_mistakes(clips: list[dict[str, str]], answers: Mapping[str, Answer]) -> None:
    for clip in clips:
        kinds = set(answers[clip["path"]].kinds)
        if set(clip["must"].split()) - kinds or set(clip["must_not"].split()) & kinds:
            show(f"  wrong: {clip['path']}", sorted(kinds))


def main() -> None:
    bench = Bench()
    clips = [clip for clip in read_csv(VIDEO / "clips.csv") if clip["must_not"]]
    ours, originals = {}, {}
    for path in (clip["path"] for clip in clips):
        ours[path], originals[path] = bench.both(read_frames(VIDEO / path))
    show("", "coopd", "original")
    for (label, score), (_, theirs) in zip(
        scores(clips, ours), scores(clips, originals), strict=True
    ):
        show(label, score, theirs)
    show_mistakes(clips, ours)
    pets09 = str(PETS09.relative_to(VIDEO))
    errors = (f"{pets09_speed_error(answers[pets09]):.1%}" for answers in (ours, originals))
    show("PETS09, median speed error", *errors)

    for name, (frames, wanted) in SCENES.items():
        answer, original = bench.both(frames(), STATED if STATED in name else None)
        verdicts = answer.kinds == wanted, original.kinds == wanted
        show(f"composed: {name}", *("right" if right else "wrong" for right in verdicts))

    short = [clip for clip in clips if clip["path"].startswith(("falls/", "gait/"))]
    paths = [clip["path"] for clip in short]
    flipped = {path: bench.ours(mirrored(read_frames(VIDEO / path))) for path in paths}
    for label, score in scores(short, flipped):
        show(f"mirrored: {label}", score)
    show_mistakes(short, flipped)
    # Where the labels allow either answer, either answer may come at any rate.
    judged = {clip["path"]: set(f"{clip['must']} {clip['must_not']}".split()) for clip in short}
    for fps in RATES_FPS:
        slowed = {path: bench.ours(at_rate(read_frames(VIDEO / path), fps)) for path in paths}
        changed = [p for p in paths if (set(slowed[p].kinds) ^ set(ours[p].kinds)) & judged[p]]
        show(f"same event kinds at {fps} fps", f"{len(paths) - len(changed)} of {len(paths)}")
        show_mistakes(short, slowed)


if __name__ == "__main__":
    main()
