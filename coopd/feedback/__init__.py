"""The gate's own outcomes: reading its log, matching that to passages, and learning from it."""
