"""Gives freed memory back to the system."""

import ctypes


def release_freed_memory() -> None:
    """glibc keeps what is freed in mid-heap, such as the 30 MB of a network's parsed file."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
