"""Reference colours by K-means, then who is who in each frame by the Hungarian algorithm."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.vq import kmeans
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from coopd.api import Box
from coopd.colours.torso import Colour, Torso
from coopd.errors import CoopdError

WEIGHTS = np.array([0.5, 1.0, 1.0])
"""Shade changes a garment's lightness more than its hue."""
RESTARTS = 20
MIN_SAMPLES = 20
"""For each person: a few seconds of them."""
MIN_MARGIN = 3.0
"""Two ways of naming a frame's people that differ by less, in colour distance, are a toss-up."""
MAX_DISTANCE = 20.0
"""A torso this far from its reference colour may be a stranger's."""
MAX_SPEED = 3.0
"""In heights a second. A number that moves faster has jumped from one person to another."""
JITTER = 0.3
"""In heights: how far a box's centre can move while the person does not."""


@dataclass(frozen=True)
class TorsoFrame:
    """The torsos of one analysed frame."""

    frame: int
    """Counts from 1, as in the tracks file."""
    time_s: float
    torsos: Sequence[Torso]


@dataclass(frozen=True)
class NumberedFrame:
    """Who is where in one analysed frame."""

    frame: int
    time_s: float
    people: dict[int, Box]
    """By number, from 1."""


@dataclass(frozen=True)
class Doubt:
    """One reason why a person's number in a frame may be wrong."""

    reason: str
    person: int
    other: int | None = None
    """Who it could be instead."""


def usual_count(frames: Sequence[TorsoFrame]) -> int:
    """The most people who are in view together, leaving out the odd false detection."""
    counts = [len(seen.torsos) for seen in frames if seen.torsos]
    return int(np.quantile(counts, 0.9, method="lower")) if counts else 1


def reference_colours(frames: Sequence[TorsoFrame], people: int) -> list[Colour]:
    """One torso colour for each person, by K-means, lightest first."""
    colours = _clear_colours(frames)
    if not colours:
        raise CoopdError("nobody was found in clear view")
    # With everyone in view each colour is as common as any other, so none gets two clusters.
    balanced = _clear_colours(seen for seen in frames if len(seen.torsos) == people)
    points = np.array(balanced if len(balanced) >= MIN_SAMPLES * people else colours) * WEIGHTS
    centres, _ = kmeans(points, min(people, len(points)), iter=RESTARTS, rng=0)
    if len(centres) < people:
        raise CoopdError(f"found only {len(centres)} torso colours for {people} people")
    return sorted(((a, b, c) for a, b, c in (centres / WEIGHTS).tolist()), reverse=True)


def _clear_colours(frames: Iterable[TorsoFrame]) -> list[Colour]:
    return [torso.colour for seen in frames for torso in seen.torsos if not torso.hidden]


def assign(
    frames: Iterable[TorsoFrame], references: Sequence[Colour]
) -> Iterator[tuple[NumberedFrame, list[Doubt]]]:
    """Pair each frame's torsos with the references, and list the doubts about it.

    Each frame is decided on its own. Torsos beyond the number of references are left out.
    """
    last: dict[int, tuple[float, Box]] = {}
    for seen in frames:
        colours = np.reshape([torso.colour for torso in seen.torsos], (-1, 3))
        costs = cdist(colours * WEIGHTS, references * WEIGHTS)
        people: dict[int, Box] = {}
        doubts: list[Doubt] = []
        for row, column in np.transpose(linear_sum_assignment(costs)).tolist():
            person, torso = column + 1, seen.torsos[row]
            people[person] = torso.box
            doubts += _doubts(costs, row, column, torso)
        doubts += _jumps(people, seen.time_s, last)
        last |= {person: (seen.time_s, box) for person, box in people.items()}
        yield NumberedFrame(seen.frame, seen.time_s, people), doubts


def _doubts(costs: NDArray[np.float64], row: int, column: int, torso: Torso) -> Iterator[Doubt]:
    person = column + 1
    if torso.hidden:
        yield Doubt("hidden", person)
    if costs[row, column] > MAX_DISTANCE:
        yield Doubt("unknown_colour", person)
    without = costs.copy()
    without[row, column] += 2 * MIN_MARGIN
    rows, columns = linear_sum_assignment(without)
    if without[rows, columns].sum() - costs[linear_sum_assignment(costs)].sum() < MIN_MARGIN:
        others = (int(other) + 1 for other in columns[rows == row])
        yield Doubt("similar_colours", person, next(others, None))


def _jumps(
    people: dict[int, Box], time_s: float, last: dict[int, tuple[float, Box]]
) -> Iterator[Doubt]:
    for person in people.keys() & last.keys():
        box, (then_s, before) = people[person], last[person]
        reach_px = (JITTER + MAX_SPEED * (time_s - then_s)) * max(box.height, before.height)
        if math.dist(box.centre, before.centre) > reach_px:
            stood_there = (n for n, (_, there) in last.items() if there.contains(box.centre))
            yield Doubt("jump", person, next(stood_there, None))
