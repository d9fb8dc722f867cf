"""Faces: BlazeFace finds them, FaceMesh fits them, and Iris and the hand networks add detail."""

from coopd.perception.face.reader import FaceReader

__all__ = ["FaceReader"]
