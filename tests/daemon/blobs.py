import cv2
import numpy as np

from coopd.api import Box
from coopd.api.backends import Detection


class Blobs:
    """Finds bright rectangles, at a thousandth of a network's cost."""

    confident_score, passes_per_s = 0.5, 2.0

    def detect(self, frame, search):
        _, _, found, _ = cv2.connectedComponentsWithStats((frame.grey() > 20).view(np.uint8))
        return [Detection(Box(x, y, x + w, y + h), 1.0) for x, y, w, h, _ in found[1:].tolist()]
