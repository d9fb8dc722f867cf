"""Cameras, watched folders and decoding."""
