"""Networks that are loaded before a fork, so that the child processes share their memory."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, cast

_stock = defaultdict[Hashable, list[Any]](list)
_is_preloading = False


@contextmanager
def preloading() -> Iterator[None]:
    """Keep whatever `loaded` loads meanwhile, for the next caller that asks for the same."""
    global _is_preloading
    _is_preloading = True
    try:
        yield
    finally:
        _is_preloading = False


def loaded[T, *Args](load: Callable[[*Args], T], *arguments: *Args) -> T:
    """A preloaded result of `load`, or else a new one.

    No two callers get the same one, as it may serve only one thread.
    """
    stock = _stock[load, arguments]
    if _is_preloading:
        stock.append(load(*arguments))
        return cast(T, stock[-1])
    return cast(T, stock.pop()) if stock else load(*arguments)
