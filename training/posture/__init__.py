"""Fits the posture model of the `gait` plugin."""
