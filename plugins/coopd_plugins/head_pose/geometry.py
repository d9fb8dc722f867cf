"""Head angles from a mesh or a skeleton. Axes: x right, y down, depth away from the camera."""

import math
from functools import cache
from importlib import resources

import cv2
import numpy as np

from coopd.api import Size
from coopd.api.readings import HeadPose, Joint, Skeleton
from coopd.api.toolkit import Floats

UPPER_LIP_MM = 15.0
"""On the mean face. Speech and smiles move what lies below it, so the rigid fit leaves that out."""
PNP_POINTS = [1, 152, 33, 263, 61, 291]
"""Nose tip, chin, outer eye corners and mouth corners."""
NOSE_TO_EAR_SPAN = 0.75
"""The nose is about 11 cm ahead of the line between the ears, which is about 15 cm long."""
MIN_SKELETON_YAW_DEG = 45.0
"""A skeleton is too coarse to show that a head is straight: it only tells when it is not."""


@cache
def mean_face() -> Floats:
    """A frontal mesh, centred on its mean, in millimetres. `training.faces.mean_face` makes it."""
    with resources.files(__package__).joinpath("mean_face.csv").open() as file:
        return np.loadtxt(file, np.float32, delimiter=",")


def seen_head_on(landmarks: Floats, size: Size, fov_deg: float) -> Floats:
    """The mesh as the camera would see it if it were turned to look straight at the face.

    The mesh is fitted to a crop, so it already shows the face along the line of sight. What is
    left to undo is the stretch that a flat sensor adds away from the picture's centre.
    """
    focal_px = max(size) / 2 / math.tan(math.radians(fov_deg) / 2)
    flat = landmarks[:, :2] - np.divide(size, 2)
    rays = np.column_stack([flat, np.full(len(flat), focal_px)])
    ahead = rays.mean(axis=0) / np.linalg.norm(rays.mean(axis=0))
    right = np.cross((0, 1, 0), ahead) / math.hypot(ahead[0], ahead[2])
    turned = rays @ np.column_stack([right, np.cross(ahead, right), ahead])
    # Depth has the crop's scale, between the stretch along the radius and that across it.
    depth = landmarks[:, 2] * ahead[2] ** 1.5
    return np.column_stack([focal_px * turned[:, :2] / turned[:, 2:], depth]).astype(np.float32)


def rigid_fit(landmarks: Floats) -> HeadPose:
    """The rotation in the linear map that best takes the mean face to this one.

    Letting the map stretch keeps a long or flat face, or the mesh's shallow depth, out of the
    angles.
    """
    rigid = mean_face()[:, 1] < UPPER_LIP_MM
    model, seen = mean_face()[rigid], landmarks[rigid]
    linear = np.linalg.lstsq(model - model.mean(axis=0), seen - seen.mean(axis=0))[0].T
    left, _, right = np.linalg.svd(linear)
    return _angles(left @ right)


def pnp(landmarks: Floats) -> HeadPose:
    """Perspective-n-point on six points, with the face at the centre of the picture."""
    points = landmarks[PNP_POINTS, :2] - landmarks[:, :2].mean(axis=0)
    focal_px = 4 * float(np.ptp(landmarks[:, :2], axis=0).max())  # About 75 cm from the lens.
    camera = np.diag([focal_px, focal_px, 1.0])
    _, turn, _ = cv2.solvePnP(
        mean_face()[PNP_POINTS], points, camera, np.zeros(4), flags=cv2.SOLVEPNP_SQPNP
    )
    return _angles(np.asarray(cv2.Rodrigues(turn)[0], np.float32))


def _angles(rotation: Floats) -> HeadPose:
    """Roll is applied first, then yaw, then pitch, as in the AFLW2000 labels."""
    yaw = math.asin(np.clip(rotation[0, 2], -1, 1))
    pitch = math.atan2(rotation[1, 2], rotation[2, 2])
    roll = math.atan2(-rotation[0, 1], rotation[0, 0])
    return HeadPose(math.degrees(yaw), math.degrees(pitch), math.degrees(roll))


def from_skeleton(skeleton: Skeleton) -> HeadPose | None:
    """A profile or the back of a head; unknown for anything nearer to frontal."""
    yaw_deg = _skeleton_yaw_deg(skeleton)
    if yaw_deg is None or abs(yaw_deg) < MIN_SKELETON_YAW_DEG:
        return None
    return HeadPose(yaw_deg, None, None)


def _skeleton_yaw_deg(skeleton: Skeleton) -> float | None:
    nose, left, right = map(skeleton.joint, (Joint.NOSE, Joint.LEFT_EAR, Joint.RIGHT_EAR))
    if nose and left and right:
        # Seen from behind, the ears swap sides.
        sideways = ((left[0] + right[0]) / 2 - nose[0]) / NOSE_TO_EAR_SPAN
        return math.degrees(math.atan2(sideways, left[0] - right[0]))
    if nose and (ear := left or right):
        both_eyes = skeleton.joint(Joint.LEFT_EYE, Joint.RIGHT_EYE)
        return None if both_eyes else math.copysign(90.0, ear[0] - nose[0])
    left, right = map(skeleton.joint, (Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER))
    return 180.0 if not nose and left and right and left[0] < right[0] else None
