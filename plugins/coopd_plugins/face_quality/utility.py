"""Predicts a recogniser's result without running one.

A ridge regression, on the face's power spectrum and on FaceMesh's inner features, gives the share
of a recogniser's similarity that the face keeps. A second output, *clarity*, is the utility that
the same picture would give a bare, frontal face.

`python -m training.faces.utility RECOGNISER.onnx` makes `utility.npz`.
"""

import math
from functools import cache
from importlib import resources

import cv2
import numpy as np
from numpy.typing import NDArray

from coopd.api import Frame
from coopd.api.readings import Face, FaceDetail, Utility
from coopd.api.toolkit import Floats, probability

EVEN_SHARE, SHARE_PER_LOG_ODDS = 0.5, 0.075
"""A recogniser's threshold is about half of what two good pictures of one person score, so a face
that keeps half of its similarity has an even chance. The rest is how much good pictures differ."""

SIDE_PX = 80
EYES, MOUTH = [33, 133, 362, 263], [61, 291]
EYES_AT, MOUTH_AT = 40 + 26j, 40 + 66j
"""In the patch, as x + iy. That is the scale at which recognisers see a face."""
AMPLE_EYE_DISTANCE_PX = 50.0
RINGS = 1.5, 3, 5, 8, 12, 17, 24, 32, 41
"""The spectrum's bands, in cycles across the patch."""
DIRECTIONS = 6
POOLED_POINTS = slice(None, None, 8)
ACROSS, DOWN = [33, 263], [10, 152]


def estimate(frame: Frame, face: Face, detail: FaceDetail) -> Utility:
    """A face's utility and clarity, each from 0 to 100."""
    weights, bias = _regression()
    kept, clear = 100 * chance_of_match(features(frame, face, detail) @ weights + bias)
    return Utility(float(kept), float(max(kept, clear)))


def chance_of_match(kept_share: Floats | float) -> Floats:
    """The probability of a match, as a logistic function of the share of similarity kept."""
    return probability((kept_share - EVEN_SHARE) / SHARE_PER_LOG_ODDS)


def features(frame: Frame, face: Face, detail: FaceDetail) -> Floats:
    """The regression's input: spectrum, exposure, size and pose, and FaceMesh's pooled features."""
    patch = _aligned(frame, face)
    contrast = float(patch.std()) + 1
    bands = _log_spectrum((patch - patch.mean()) / contrast)
    # How far a line over the face leans out of the picture is the sine of yaw, or of pitch.
    lines = (np.subtract(*face.landmarks[ends]) for ends in (ACROSS, DOWN))
    yaw, pitch = (line[2] / np.linalg.norm(line) for line in lines)
    sureness = min(max(face.score, 1e-4), 1 - 1e-6)
    size_px = min(face.eye_distance_px, AMPLE_EYE_DISTANCE_PX)
    whole = [
        *(math.log(contrast), math.log1p(patch.mean()), math.log1p(size_px)),
        *(float(clipped.mean()) for clipped in (patch > 245, patch < 8)),
        *(abs(yaw), pitch, abs(pitch), math.log(sureness / (1 - sureness))),
    ]
    # The weakest direction of each band shows motion blur.
    measured = [*bands.mean(axis=1), *bands.min(axis=1), *bands.max(axis=1), *whole]
    inner = detail.features(face.landmarks[POOLED_POINTS]).mean(axis=0)
    return np.concatenate([measured, inner], dtype=np.float32)


def _aligned(frame: Frame, face: Face) -> Floats:
    """The face in grey, upright, from the brows to below the mouth."""
    eyes, mouth = (complex(*face.landmarks[each, :2].mean(axis=0)) for each in (EYES, MOUTH))
    step = (mouth - eyes) / (MOUTH_AT - EYES_AT)
    # A warp does not average, so a large face is cut at a multiple of the size, then shrunk.
    multiple = max(1, round(abs(step)))
    origin, step = eyes - step * EYES_AT, step / multiple
    matrix = np.array([[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]])
    flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (SIDE_PX * multiple,) * 2
    cut = cv2.warpAffine(frame.rgb(), matrix, size, None, flags, cv2.BORDER_REPLICATE)
    patch = cv2.resize(cut, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY).astype(np.float32)


def _log_spectrum(patch: Floats) -> Floats:
    """The mean power in each band and direction."""
    window, cells = _spectrum_layout()
    power = np.abs(np.fft.rfft2(patch * window, norm="ortho")).ravel() ** 2
    means = np.bincount(cells, power) / np.maximum(np.bincount(cells), 1)
    return np.log(means.reshape(-1, DIRECTIONS)[1 : len(RINGS)] + 1e-4).astype(np.float32)


@cache
def _spectrum_layout() -> tuple[Floats, NDArray[np.intp]]:
    """A window against the patch's edges, and the cell that each frequency falls in."""
    taper = np.sqrt(np.hanning(SIDE_PX + 2)[1:-1], dtype=np.float32)
    x, y = np.meshgrid(np.fft.rfftfreq(SIDE_PX), np.fft.fftfreq(SIDE_PX))
    ring = np.digitize(np.hypot(x, y) * SIDE_PX, RINGS)
    direction = np.round(np.arctan2(y, x) / np.pi * DIRECTIONS).astype(np.intp) % DIRECTIONS
    return np.outer(taper, taper), (ring * DIRECTIONS + direction).ravel()


@cache
def _regression() -> tuple[Floats, Floats]:
    with resources.files(__package__).joinpath("utility.npz").open("rb") as f, np.load(f) as arrays:
        return arrays["weights"], arrays["bias"]
