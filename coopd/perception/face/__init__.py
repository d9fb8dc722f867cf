"""Faces: BlazeFace finds them, FaceMesh fits them, and Iris and the hand networks add detail.

`python -m training.faces.mean_face` makes `twins.txt`, the mesh's table of mirrored points.
"""

from coopd.perception.face.reader import FaceReader

__all__ = ["FaceReader"]
