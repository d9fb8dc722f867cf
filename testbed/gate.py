"""A stand-in for a gate's own recogniser: OpenCV's YuNet and SFace, with nothing of coopd's."""

import cv2
import numpy as np

from coopd.api import Image
from coopd.api.toolkit import Floats
from testbed.recogniser import Recogniser
from testbed.weights import SFACE, YUNET, wheel_file

SAME_PERSON = 0.363
"""The cosine that SFace's makers give."""
DETECTION_PX = 160
MARGIN = 0.25
"""YuNet misses a face that fills its picture."""


class Gate:
    def __init__(self) -> None:
        side = round(DETECTION_PX * (1 + 2 * MARGIN))
        self._detector = cv2.FaceDetectorYN.create(str(wheel_file(YUNET)), "", (side, side), 0.5)
        self._recogniser = Recogniser(wheel_file(SFACE))

    def embed(self, portrait: Image) -> Floats | None:
        """Of the most central face, if any is found."""
        scale, margin = DETECTION_PX / max(portrait.shape), round(DETECTION_PX * MARGIN)
        small = cv2.resize(portrait, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        padded = np.zeros((*self._detector.getInputSize(), 3), np.uint8)
        padded[margin : margin + len(small), margin : margin + small.shape[1]] = small[..., ::-1]
        _, faces = self._detector.detect(padded)
        if faces is None:
            return None
        points = (np.asarray(faces, np.float32)[:, 4:14].reshape(-1, 5, 2) - margin) / scale
        off_centre = np.linalg.norm(points[:, 2] - np.divide(portrait.shape[1::-1], 2), axis=1)
        return self._recogniser.embed(portrait, points[off_centre.argmin()])

    def similarity(self, portrait: Image, enrolled: Floats) -> float:
        probe = self.embed(portrait)
        return 0.0 if probe is None else float(probe @ enrolled)
