"""A clip's labelled boxes, and how well a detector finds them."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from coopd.api import Box, Frame
from coopd.api.backends import PeopleDetector, Search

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
    for frame, who, x, y, width, height, *more in np.loadtxt(file, delimiter=",").tolist():
        if more[:1] != [0]:  # The peer writes no seventh column.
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
