"""Plugin registry, dispatch and episodes: from tracked frames to records."""
