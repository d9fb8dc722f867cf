"""`make demo`: the real daemon on a real clip."""
