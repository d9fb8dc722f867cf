"""Files made from footage on request: tracks, annotated videos and pictures."""
