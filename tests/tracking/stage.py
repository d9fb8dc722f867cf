"""A few drawn figures, stand-in detectors that know where they are, and a tracker to step."""

from dataclasses import dataclass

import cv2
import numpy as np

from coopd.api import Box, Frame
from coopd.api.backends import Detection
from coopd.config.load import from_table
from coopd.tracking.parameters import FITTED
from coopd.tracking.reid import ReidModel
from coopd.tracking.tracker import SparseTracker

SIZE = 480, 360
STEP_S = 0.125
FLOOR = 140
RED, BLUE, GREEN = (200, 30, 30), (30, 30, 200), (30, 160, 30)
SKIN = 230, 180, 150


@dataclass(frozen=True)
class Figure:
    box: Box
    colour: tuple = RED
    score: float = 0.99
    """The detector's. At 0 it misses the figure."""
    detected: Box | None = None
    """What the detector reports, if not the whole of what is in the picture."""
    opacity: float = 1.0
    face: bool = False
    close_up: bool = False
    """A close-up of the figure shows the detector a person, though the whole picture does not."""


def standing(x, y=180, height=120):
    return Box.around((x, y), height / 3, height)


def draw(figures):
    """Each has stripes, so that a template can hold on to it. The farthest comes first."""
    picture = np.full((*SIZE[::-1], 3), FLOOR, np.uint8)
    for figure in figures:
        layer, box = picture.copy(), figure.box
        for stripe in range(8):
            top, bottom = (box.y1 + box.height * n / 8 for n in (stripe, stripe + 1))
            shade = [level * (1 - stripe % 2 * 0.6) for level in figure.colour]
            corners = np.int32([[box.x1, top], [box.x2, bottom]]).tolist()
            cv2.rectangle(layer, *corners, shade, cv2.FILLED)
        if figure.face:
            head = Box.around((box.centre[0], box.y1 + 0.3 * box.width), *[0.3 * box.width] * 2)
            cv2.rectangle(layer, *np.int32(head.xyxy).reshape(2, 2).tolist(), SKIN, cv2.FILLED)
        picture = cv2.addWeighted(layer, figure.opacity, picture, 1 - figure.opacity, 0)
    return picture


class SkinDetector:
    def detect(self, image):
        stats = cv2.connectedComponentsWithStats(cv2.inRange(image, SKIN, SKIN))[2][1:].tolist()
        return [Detection(Box(x, y, x + w, y + h), 0.9) for x, y, w, h, _ in stats]


class Stage:
    confident_score, passes_per_s = 0.9, 2.0

    def __init__(self, first=(), **settings):
        """`first` is who is there from the start. The scene is learnt with them in it."""
        config = from_table({"tracking": settings})
        reid = ReidModel(config, [], FITTED)
        self.tracker = SparseTracker(
            Frame.of(draw(first)), config.tracking, self, SkinDetector(), reid, FITTED
        )
        self.index, self.searches, self.results = 0, [], []
        self.step(*first)

    def detect(self, frame, search):
        if max(frame.size) < max(SIZE) and any(each.close_up for each in self._figures):
            return [Detection(Box(0, 0, *frame.size).grown(0.55), 0.8)]
        self.searches.append((frame.time_s, search))
        boxes = (((f.detected or f.box).clipped(SIZE), f.score) for f in self._figures)
        return [Detection(box, score) for box, score in boxes if score and box.area]

    def step(self, *figures):
        self._figures = figures
        frame = Frame.of(draw(figures), self.index, self.index * STEP_S)
        self.results += self.tracker.update(frame)
        self.index += 1

    def play(self, seconds, script=lambda time_s: []):
        """`script` gives the figures at each time from now. Returns the passes a second."""
        before = len(self.searches)
        for step in range(round(seconds / STEP_S)):
            self.step(*script(step * STEP_S))
        return (len(self.searches) - before) / seconds

    @property
    def states(self):
        return [track.state.name.lower() for track in self.tracker.tracks]

    def passages(self, scenery=False):
        """Ends the stream. Each passage's sightings, with merges applied."""
        self.results += self.tracker.flush()
        passages = {}
        for result in self.results:
            for absorbed, kept in result.merged:
                passages[kept] += passages.pop(absorbed)
            for seen in result.sightings:
                passages.setdefault(seen.passage, []).append(seen)
        return [seen for seen in passages.values() if seen[-1].scenery == scenery]
