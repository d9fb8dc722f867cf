"""From frames to passages: when to detect, how to follow, and who is who."""
