"""The people detectors alone: whom they find at each size, and in how much CPU time on one core.

Name detectors to measure others than the default: `python -m benchmarks.models yolo11n-pose`.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.data import VIDEO
from coopd.api import Box, Frame, PeopleDetector, Search
from coopd.cli.models import ensure_models
from coopd.config.load import from_table
from coopd.models.catalogue import DETR
from coopd.perception.people import create_detector
from coopd.sources.decode import read_frames

PETS09 = VIDEO / "tracking/pets09/PETS09-S2L1.mp4"
TUD_CAMPUS = VIDEO / "tracking/mot15/TUD-Campus.mp4"
ETH_SUNNYDAY = VIDEO / "tracking/mot15/ETH-Sunnyday.mp4"
STEPS = {PETS09: 20, TUD_CAMPUS: 5}
SIDES_PX = 320, 416, 512, 640
SAME_IOU = 0.5

Truth = Mapping[int, Mapping[int, Box]]
"""For each frame, counted from 1, each person's box."""


def truth_file(video: Path) -> Path | None:
    """The labelled bodies or faces that lie beside a clip."""
    return next(video.parent.glob(f"{video.stem}.*gt.txt"), None)


def read_truth(video: Path) -> Truth:
    return read_mot(truth_file(video) or video.with_suffix(".gt.txt"))


def read_mot(file: Path) -> Truth:
    """MOTChallenge rows, less those that the labels mark as not to be scored."""
    boxes: defaultdict[int, dict[int, Box]] = defaultdict(dict)
    for frame, who, x, y, width, height, scored, *_ in np.loadtxt(file, delimiter=",").tolist():
        if scored:
            boxes[int(frame)][int(who)] = Box(x, y, x + width, y + height)
    return boxes


def same_boxes(ones: Mapping[int, Box], others: Mapping[int, Box]) -> list[tuple[int, int]]:
    """The keys of boxes that show the same person, one to one."""
    overlaps = [a.iou(b) for a in ones.values() for b in others.values()]
    same = np.reshape(overlaps, (len(ones), len(others))) > SAME_IOU
    pairs = np.transpose(linear_sum_assignment(same, maximize=True)).tolist()
    return [(list(ones)[row], list(others)[column]) for row, column in pairs if same[row, column]]


def measure(
    detector: PeopleDetector,
    frames: Sequence[Frame],
    truth: Truth,
    search: Callable[[Frame], Search],
) -> tuple[float, float, float]:
    """Recall and precision of the confident detections, and the median milliseconds of a pass."""
    hits = claims = people = 0
    times_s = []
    for frame in frames:
        began = time.process_time()
        found = detector.detect(frame, search(frame))
        times_s.append(time.process_time() - began)
        boxes = [each.box for each in found if each.score >= detector.confident_score]
        hits += len(same_boxes(dict(enumerate(boxes)), truth[frame.index + 1]))
        claims, people = claims + len(boxes), people + len(truth[frame.index + 1])
    return hits / people, hits / max(claims, 1), 1000 * float(np.median(times_s))


def searches(name: str, truth: Truth) -> dict[str, Callable[[Frame], Search]]:
    def whole(side_px: int) -> Callable[[Frame], Search]:
        return lambda frame: Search(side_px)

    def around_previous_boxes(frame: Frame) -> Search:
        return Search(regions=list(truth[frame.index].values()))

    if name == DETR.name:
        return {f"side {side_px}": whole(side_px) for side_px in SIDES_PX}
    return {"sweep": whole(Search().side_px), "mosaic": around_previous_boxes}


def main(names: Sequence[str]) -> None:
    for name in names or [DETR.name]:
        config = from_table({"models": {"people": name}})
        ensure_models(config)
        detector = create_detector(config, threads=1)
        for video, step in STEPS.items():
            frames = [frame for frame in read_frames(video) if frame.index % step == 1]
            truth = read_truth(video)
            for label, search in searches(name, truth).items():
                recall, precision, ms = measure(detector, frames, truth, search)
                figures = f"recall {recall:.0%}  precision {precision:.0%}  {ms:.0f} ms"
                print(f"{name}  {video.stem:12} {label:9} {figures}")


if __name__ == "__main__":
    main(sys.argv[1:])
