"""Fits the face plugins' data files, from openly licensed faces and drawn covers."""
