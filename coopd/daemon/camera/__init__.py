"""A live camera: `work.py` runs in its worker, and `runner.py` in the daemon."""
