"""Prefetches an iterator in a background thread, through a bounded queue.

FFmpeg and the networks release the GIL, so a thread is enough to overlap two stages of work.
"""

import queue
import sys
import threading
from collections.abc import Generator, Iterator
from contextlib import suppress


def ahead[T](items: Iterator[T], depth: int) -> Generator[T]:
    """The same items, made in another thread up to `depth` early. Closing it ends that thread."""
    ready: queue.Queue[tuple[T] | BaseException | None] = queue.Queue(depth)
    wanted = True

    def fill() -> None:
        try:
            for item in items:
                ready.put((item,))
                if not wanted:
                    return
            ready.put(None)
        except BaseException as error:
            ready.put(error)

    thread = threading.Thread(target=fill, name="ahead", daemon=True)
    thread.start()
    try:
        while isinstance(taken := ready.get(), tuple):
            yield taken[0]
        if taken is not None:
            raise taken
    finally:
        wanted = False
        while thread.is_alive() and not sys.is_finalizing():
            with suppress(queue.Empty):
                ready.get_nowait()
            thread.join(0.005)
