"""Training examples: a figure at two moments, as a random camera and a detector see it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from coopd.api import Box
from coopd.api.readings import Skeleton
from coopd.api.toolkit import cut_edges
from coopd_plugins.gait.parameters import AS_TALL
from coopd_plugins.gait.posture_model import PostureEvidence
from training.posture.figures import LOW, LYING, RADII, SEATED, STANDING, Array, figure

GROUPS = STANDING, SEATED, LOW, LYING
POOL = 1500
"""Figures made for each group. Each is then turned, scaled and placed at random."""
HEAD, ANKLES, JOINTS = -1, slice(15, 17), 17


@dataclass(frozen=True)
class Example:
    evidence: PostureEvidence
    lying: bool
    up: bool


@dataclass(frozen=True)
class Pinhole:
    size: tuple[int, int]
    focal_px: float
    place: Array
    axes: Array
    """Right, down and forward."""

    def project(self, points: Array) -> tuple[Array, Array]:
        """Pixels, and how many of them a stature spans at each point."""
        seen = (points - self.place) @ self.axes.T
        scale = self.focal_px / np.maximum(seen[:, 2:], 0.05)
        return seen[:, :2] * scale + np.divide(self.size, 2), scale

    def box(self, points: Array) -> Box:
        pixels, scale = self.project(points)
        flesh = RADII[:, None] * scale
        return Box(*(pixels - flesh).min(axis=0).tolist(), *(pixels + flesh).max(axis=0).tolist())


class Scenes:
    def __init__(self, seed: int) -> None:
        self._rng = rng = np.random.default_rng(seed)
        self._pools = [
            [figure(rng, family) for family in group.values() for _ in range(POOL // len(group))]
            for group in GROUPS
        ]

    def __iter__(self) -> Iterator[Example]:
        while True:
            if example := self._example():
                yield example

    def _chance(self, share: float) -> bool:
        return self._rng.random() < share

    def _example(self) -> Example | None:
        rng, camera = self._rng, self._camera()
        was_seated, stature = self._chance(0.2), rng.normal(1, 0.05)
        stature *= rng.uniform(0.6, 0.9) if self._chance(0.07) else 1  # A child.
        before = self._figure(int(was_seated), stature)
        group = GROUPS[at := int(rng.choice(len(GROUPS), p=(0.33, 0.12, 0.22, 0.33)))]
        after, since_s = self._moved(
            before, self._figure(at, stature), group is LYING, group is STANDING
        )
        is_lying = group is LYING
        if self._chance(0.1):  # On the way there.
            after, is_lying = before + (after - before) * rng.uniform(0, 0.55), False
            since_s = rng.uniform(0.1, 1)
        has_reference = self._chance(0.8)
        least = AS_TALL * before[HEAD, 2] if has_reference else 0.63 * stature
        is_up = bool(after[HEAD, 2] > least) and not is_lying

        counter_px = self._counter(camera, before)
        reference = self._detected(camera, before, counter_px if self._chance(0.7) else math.inf)
        box = self._detected(camera, after, counter_px)
        if box is None or (has_reference and reference is None):
            return None
        evidence = PostureEvidence(
            box,
            camera.size,
            reference if has_reference else None,
            since_s,
            found_lying=self._chance(0.3 if is_lying else 0.004) and box.width > box.height,
        )
        if self._chance(0.6):
            evidence = replace(evidence, skeleton=self._skeleton(camera, after, box, is_lying))
        return Example(self._with_camera(evidence, camera), is_lying, is_up)

    def _camera(self) -> Pinhole:
        """On a shelf, a wall, a mast or a ceiling, aimed so that the origin is about in view."""
        rng = self._rng
        mounts = (
            ((0.4, 1.7), (1.3, 6)),
            ((1.9, 3.5), (1.2, 12)),
            ((3, 10), (3, 30)),
            ((2.6, 8), (0, 3)),
        )
        heights_m, ranges_m = mounts[rng.choice(len(mounts), p=(0.4, 0.35, 0.15, 0.1))]
        height = rng.uniform(*heights_m) / 1.7
        distance = (math.exp(rng.uniform(*np.log1p(ranges_m))) - 1) / 1.7
        size = [(640, 480), (640, 360), (480, 640)][rng.choice(3, p=(0.5, 0.45, 0.05))]
        focal_px = 320 / math.tan(math.radians(rng.uniform(35, 110)) / 2)
        pan, tilt = np.arctan(rng.uniform((-1, -1.2), (1, 0.8)) * size / 2 / focal_px)
        tilt = max(tilt + math.atan2(height - 0.5, distance), rng.uniform(-0.2, 0.05))
        forward = np.array(
            [math.sin(pan) * math.cos(tilt), math.cos(pan) * math.cos(tilt), -math.sin(tilt)]
        )
        right = np.array([math.cos(pan), -math.sin(pan), 0])
        down, roll = np.cross(forward, right), rng.normal(0, 0.05)
        axes = np.array([right + roll * down, down - roll * right, forward])
        return Pinhole(size, focal_px, np.array([0, -distance, height]), axes)

    def _figure(self, group: int, stature: float) -> Array:
        pool, turn = self._pools[group], self._rng.uniform(0, 2 * math.pi)
        cos, sin = math.cos(turn), math.sin(turn)
        turning = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
        return np.asarray(stature * pool[self._rng.integers(len(pool))] @ turning)

    def _moved(self, before: Array, after: Array, lies: bool, stands: bool) -> tuple[Array, float]:
        """The later figure in its place, and the seconds that it took to get there."""
        rng = self._rng
        # The reference keeps up with someone who stays on their feet, unless they are hidden.
        limits_s = (0.1, 2.5) if stands and self._chance(0.8) else (0.4, 5)
        since_s = math.exp(rng.uniform(*np.log(limits_s)))
        if lies:  # Some topple about their feet, some sink on the spot, and some land on a mat.
            shift = rng.uniform(0, 1) * (before[ANKLES] - after[ANKLES]).mean(axis=0)
            shift += rng.normal(0, 0.3, 3)
            shift[2] = rng.uniform(0, 0.15) * self._chance(0.3)
            return after + shift, since_s
        reach = rng.uniform(0.05, 0.6) * min(since_s, 2.5) if stands else 0.15
        reach *= 3 if self._chance(0.04) else 1  # The track has jumped.
        return after + rng.normal(0, reach, 3) * (1, 1, 0), since_s

    def _counter(self, camera: Pinhole, standing: Array) -> float:
        """The row below which furniture hides someone, now and then."""
        box = camera.box(standing)
        return box.y1 + box.height * self._rng.uniform(0.3, 0.85) if self._chance(0.2) else math.inf

    def _detected(self, camera: Pinhole, points: Array, counter_px: float) -> Box | None:
        """With a detector's faults: loose edges, a part for the whole, a bag or a neighbour."""
        rng, whole = self._rng, camera.box(points)
        edges = np.array(whole.xyxy)
        sides = np.array([whole.width, whole.height] * 2)
        edges += rng.standard_t(5, 4) * (0.02 * sides + 0.015 * sides.max())
        if self._chance(0.08):
            edge = rng.integers(3)
            edges[(0, 2, 3)[edge]] -= (-1, 1, 1)[edge] * rng.uniform(0, 0.5) * sides[edge // 2]
        elif self._chance(0.08):
            edges[2] += rng.uniform(0, 0.4) * sides.max()
        elif self._chance(0.03):  # Head and shoulders, over the back of a chair.
            (x, y), reach = (each[HEAD] for each in camera.project(points))
            edges = np.array([x, y, x, y]) + reach * rng.uniform(0.7, 1.3) * (
                -0.12,
                -0.07,
                0.12,
                0.2,
            )
        edges[3] = min(edges[3], counter_px, camera.size[1] * (1 - rng.exponential(0.004)))
        box = Box(*edges.tolist()).clipped(camera.size)
        # The tracker keeps someone who sinks to the lower border, but not a limb at the side.
        shows_head = box.contains(camera.project(points)[0][HEAD]) and points[HEAD, 2] > 0.35
        is_enough = shows_head or (box.width > 0.5 * whole.width and box.area > 0.08 * whole.area)
        is_seen = min(box.width, box.height) > 12 and is_enough
        return box if is_seen and whole.height < 3 * camera.size[1] else None

    def _with_camera(self, evidence: PostureEvidence, camera: Pinhole) -> PostureEvidence:
        """Half of the time the camera has been learnt, roughly."""
        pixel = np.subtract(evidence.box.foot, np.divide(camera.size, 2)) / camera.focal_px
        ray = camera.axes.T @ (*pixel, 1)
        if self._chance(0.5) or ray[2] > -0.02:
            return evidence
        foot = camera.place - ray * camera.place[2] / ray[2]
        standing = camera.box(self._figure(0, 1.0) + foot)
        return replace(
            evidence,
            standing_px=standing.height * math.exp(0.1 * self._rng.standard_t(3)),
            steepness=float(-ray[2] / np.linalg.norm(ray) * self._rng.lognormal(0, 0.3)),
        )

    def _skeleton(self, camera: Pinhole, points: Array, box: Box, lies: bool) -> Skeleton | None:
        """BlazePose often finds someone upright in a person who lies."""
        rng, side_px = self._rng, max(box.width, box.height)
        if side_px < 50:
            return None
        pixels = camera.project(points)[0][:JOINTS]
        if self._chance(0.35 if lies else 0.06):
            other = self._figure(int(rng.choice(len(GROUPS), p=(0.2, 0.2, 0.4, 0.2))), 1.0)
            pixels = other[:JOINTS, ::2] * (1, -1)
            pixels = (pixels - pixels.min(axis=0)) / np.ptp(pixels, axis=0)
            may_go_on = cut_edges(box, camera.size)[3] or self._chance(0.15)
            height_px = box.height * (rng.uniform(1, 2.5) if may_go_on else 1)
            pixels = pixels * (box.width, height_px) + (box.x1, box.y1)
        pixels = pixels + rng.normal(0, 0.03 * side_px, pixels.shape)
        is_seen = [box.grown(1.1).clipped(camera.size).contains(pixel) for pixel in pixels]
        confidence = (np.array(is_seen) | self._chance(0.3)) & (rng.random(JOINTS) > 0.05)
        return Skeleton(pixels.astype(np.float32), confidence.astype(np.float32))
