"""Gaze direction from the irises and the head's pose, by a geometric model of the eyeball."""

import math
from collections.abc import Sequence

import numpy as np

from coopd.api.readings import Eye, HeadPose
from coopd.api.toolkit import Floats

EYEBALL_RADIUS = 0.19
"""12 mm, in eye distances of 63 mm."""
CORNERS_AHEAD = 0.1
"""The line between an eye's corners runs about 6 mm ahead of the eyeball's centre."""
IRIS_ABOVE_CORNERS = 0.03
"""For a level gaze, about 2 mm."""


def gaze_deg(eyes: Sequence[Eye], pose: HeadPose, eye_distance_px: float) -> tuple[float, float]:
    """How far the gaze misses the camera: to the picture's right, and downward.

    An eye looks at the camera when its iris hides the eyeball's centre, however the head is turned.
    """
    middles = np.array([eye.lower_lid[[0, -1]].mean(axis=0) for eye in eyes])
    offset = (np.array([eye.iris for eye in eyes]) - middles).mean(axis=0) / eye_distance_px
    yaw, pitch = math.radians(pose.yaw_deg), math.radians(pose.pitch_deg or 0)
    nose = np.array([-math.sin(yaw), -math.sin(pitch) * math.cos(yaw)])
    axes = _axes(middles[1] - middles[0])
    sines = (axes @ (offset + CORNERS_AHEAD * nose) + (0, IRIS_ABOVE_CORNERS)) / EYEBALL_RADIUS
    across, down = np.degrees(np.arcsin(np.clip(sines, -1, 1)))
    return float(across), float(down)


def _axes(eye_line: Floats) -> Floats:
    x, y = eye_line / np.linalg.norm(eye_line)
    return np.array([[x, y], [-y, x]])
