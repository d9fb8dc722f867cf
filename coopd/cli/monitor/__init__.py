"""Commands that run the daemon, and that watch it."""
