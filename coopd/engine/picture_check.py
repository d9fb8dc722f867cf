"""Tells whether a source's picture is turned or squeezed, from the people whom a detector finds."""

import math
import statistics
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from coopd.api import Frame
from coopd.api.backends import Detection, PeopleDetector, Search
from coopd.api.odds import log_odds
from coopd.config.intake import Intake
from coopd.perception.turned import detect_turned

SAMPLES, SIDE_PX = 8, 416
SURE = 0.999
"""Scores are cut off here, so that one close-up cannot outvote all the others."""
TURNED_MARGIN, TURNED_RATIO = 4.0, 1.5
"""Another way up must win by this much in summed log odds, and by this factor."""
TRUE_SHAPES = {"16:9": 16 / 9, "4:3": 4 / 3}
USUAL_SHAPES = 11 / 9, 5 / 4, 4 / 3, 3 / 2, 16 / 10, 16 / 9
PERSON_SHAPE, SHAPE_TOLERANCE = 0.38, 1.3
"""The usual width of a standing person's box over its height, and how far a median strays."""
MAX_KEY_INTERVAL_S = 5.0


@dataclass(frozen=True)
class Advice:
    """One problem with a source's picture."""

    check: str
    text: str
    """What is wrong, and the line of configuration that mends it."""


class Samples:
    """Keeps frames that are spread evenly over a stream of unknown length."""

    def __init__(self) -> None:
        self.frames: list[Frame] = []
        self._step, self._count = 1, 0

    def of(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Pass the frames through, keeping a sample of them."""
        for frame in frames:
            if self._count % self._step == 0:
                self.frames.append(Frame.of(frame.rgb(frame.fit(2 * SIDE_PX))))
            if len(self.frames) > SAMPLES:
                self.frames, self._step = self.frames[::2], 2 * self._step
            self._count += 1
            yield frame


def examine(
    detector: PeopleDetector, frames: Sequence[Frame], intake: Intake, key_interval_s: float = 0.0
) -> Iterator[Advice]:
    """Advice on sparse key frames, and on a turned or squeezed picture."""
    if key_interval_s > MAX_KEY_INTERVAL_S:
        yield Advice(
            "key_frames",
            f"Key frames are {key_interval_s:.0f} s or more apart, and each reconnection waits for "
            "one. In the camera, turn off the smart codec and set the I-frame interval to 2 s.",
        )
    found = [[_people(detector, frame, turns) for frame in frames] for turns in range(4)]
    evidence = [
        sum(_evidence(people, turns) for people in each) for turns, each in enumerate(found)
    ]
    turns = evidence.index(max(evidence))
    if evidence[turns] > max(evidence[0] + TURNED_MARGIN, evidence[0] * TURNED_RATIO):
        degrees = (intake.rotate_deg - 90 * turns) % 360
        how = "upside down" if turns == 2 else "on its side"
        yield Advice("orientation", f"The picture is {how}. Set rotate_deg = {degrees}")
    elif shape := _true_shape(frames, found[0], intake):
        yield Advice("proportions", f'The picture is squeezed. Set aspect = "{shape}"')


def _people(detector: PeopleDetector, frame: Frame, turns: int) -> list[Detection]:
    found = detect_turned(detector, frame, Search(SIDE_PX), turns)
    return [each for each in found if each.score >= detector.confident_score]


def _evidence(people: Sequence[Detection], turns: int) -> float:
    """For this way being up: the log odds of the surest person who stands that way."""
    standing = (p for p in people if (p.box.height > p.box.width) != bool(turns % 2))
    return log_odds(min(max((each.score for each in standing), default=0.5), SURE))


def _true_shape(
    frames: Sequence[Frame], found: Sequence[Sequence[Detection]], intake: Intake
) -> str | None:
    """The aspect ratio that gives people their usual proportions, if it is not the picture's.

    Only a picture of an odd shape is doubted, since a lens or a view also changes people's.
    """
    shapes = [each.box.width / each.box.height for people in found for each in people]
    if not shapes or intake.aspect:
        return None
    own, people = frames[0].size[0] / frames[0].size[1], statistics.median(shapes)
    if any(math.isclose(max(own, 1 / own), usual, rel_tol=0.03) for usual in USUAL_SHAPES):
        return None
    power = -1 if intake.rotate_deg % 180 else 1

    def error(shape: float) -> float:
        return abs(math.log(people * shape / own / PERSON_SHAPE))

    best = min(TRUE_SHAPES, key=lambda name: error(TRUE_SHAPES[name] ** power))
    is_better = error(TRUE_SHAPES[best] ** power) < error(own) - math.log(SHAPE_TOLERANCE)
    return best if is_better else None
