"""Runs the neural networks and returns typed values: people, skeletons, faces, appearance."""
