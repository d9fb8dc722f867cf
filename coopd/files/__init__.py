"""Analysing video files, for the daemon, `analyze` and `reanalyze`. Consecutive ones are joined."""
