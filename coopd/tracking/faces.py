"""Face detections as Kalman filter measurements, for people near the camera.

In a queue, each body is cut off by the picture's edge and takes the place of the one before, but
faces stay apart. The face plugins read the face that a track is given here.
"""

from collections.abc import Sequence

import numpy as np

from coopd.api import Box
from coopd.api.backends import FaceDetector
from coopd.tracking.geometry import hidden_edges
from coopd.tracking.kalman import BOTTOM, EDGES, Array, Measurement, Part, surprise
from coopd.tracking.pairing import cheapest_pairs
from coopd.tracking.parameters import Parameters
from coopd.tracking.picture import Picture
from coopd.tracking.track import State, Track

ALL_EDGES = np.ones(EDGES, bool)
HEAD_MOVES = np.array([[2, 0, 2, 0], [0, 1 / 2, 0, 1 / 2], [-1 / 2, 1 / 2, 1 / 2, 3 / 2]])
"""How a face's edges stray together from where its body suggests: across, down, and in size."""


def head_of(body: Box, p: Parameters) -> Box:
    """Where a body's face is expected."""
    side = p.face_share * min(body.width, body.height)
    return Box.around((body.centre[0], body.y1 + side), side, side)


def head_log_odds(face: Box, body: Box, p: Parameters, doubt: Array | float = 0.0) -> float:
    """The log odds that a face is this body's. `doubt` is the covariance of the body's edges."""
    head = head_of(body, p)
    covariance = (p.face_spread * head.width) ** 2 * HEAD_MOVES.T @ HEAD_MOVES
    return _log_odds(face, head, covariance + doubt, p)


def is_head(face: Box, body: Box, p: Parameters) -> bool:
    """Whether a face surely belongs to this body."""
    return head_log_odds(face, body, p) > p.confirm_score


def is_followed(track: Track, time_s: float, p: Parameters) -> bool:
    """Whether a track's face was found lately enough for the filter to know where it is."""
    return time_s - track.face_s < p.face_memory_s


def face_measurement(face: Box, p: Parameters) -> Measurement:
    """A detected face as a measurement for the filter."""
    variances = np.full(EDGES, (p.face_noise * face.width) ** 2)
    return Measurement(Part.FACE, np.array(face.xyxy), ALL_EDGES, variances)


def find_faces(
    detector: FaceDetector, picture: Picture, tracks: Sequence[Track], p: Parameters, *, eager: bool
) -> dict[Track, Box]:
    """Detect faces and assign them to tracks, each to one track at most.

    The detector runs only while someone near has their feet out of the picture, and unless `eager`,
    only if such a person's face is already being followed.
    """
    time_s, size = picture.frame.time_s, picture.frame.size
    heads, wanted = {}, False
    for track in tracks:
        followed = is_followed(track, time_s, p) and track.state is not State.OUTSIDE
        head = track.face if followed else head_of(track.box, p)
        if (followed or track.in_view) and not track.motionless and head.clipped(size).area:
            heads[track] = head
            cut = hidden_edges(track.box, size, (), p.edge_margin)[BOTTOM]
            wanted |= cut and (followed or eager) and _is_near(head, picture, p)
    if not wanted:
        return {}
    faces = _detect(detector, picture, [h for h in heads.values() if _is_near(h, picture, p)])
    owners = list(heads)
    costs = [[-_claim(track, face, time_s, p) for face in faces] for track in owners]
    return {owners[row]: faces[column] for row, column in cheapest_pairs(costs, 0)}


def _is_near(head: Box, picture: Picture, p: Parameters) -> bool:
    return head.width * picture.scale >= p.near_face_px


def _detect(detector: FaceDetector, picture: Picture, heads: Sequence[Box]) -> list[Box]:
    """The faces in one window, which has a face's width to spare around each of the heads."""
    edges = np.array([head.grown(3).clipped(picture.frame.size).xyxy for head in heads])
    corners = np.concatenate([edges[:, :2].min(axis=0), edges[:, 2:].max(axis=0)])
    left, top, right, bottom = (corners * picture.scale).astype(int).tolist()
    window = picture.level(0)[top:bottom, left:right]
    origin = np.array([left, top] * 2)
    found = detector.detect(window) if window.size else []
    return [Box(*((each.box.xyxy + origin) / picture.scale).tolist()) for each in found]


def _claim(track: Track, face: Box, time_s: float, p: Parameters) -> float:
    if is_followed(track, time_s, p):
        return _log_odds(face, track.face, track.filter.covariance(Part.FACE), p)
    return head_log_odds(face, track.box, p, track.filter.covariance() / 2)


def _log_odds(face: Box, expected: Box, covariance: Array, p: Parameters) -> float:
    innovation = np.subtract(face.xyxy, expected.xyxy) / face.width
    covariance = covariance / face.width**2 + p.face_noise**2 * np.eye(EDGES)
    return p.face_log_odds - float(surprise(innovation, covariance, ALL_EDGES, p.tail_freedom)[0])
