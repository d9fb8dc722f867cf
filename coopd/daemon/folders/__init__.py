"""Watched folders: `work.py` runs in their workers, and the rest in the daemon."""
