"""Gives freed memory back to the system."""

import ctypes


def release_freed_memory() -> None:
    """Trim the heap. glibc keeps what is freed in mid-heap, such as a network's parsed file."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
