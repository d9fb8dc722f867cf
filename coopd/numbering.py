"""A counter that can be copied with a stream's state, as `itertools.count` cannot."""

from dataclasses import dataclass


@dataclass
class Numbering:
    """Gives 1, 2, 3 and so on to `next()`."""

    last: int = 0

    def __next__(self) -> int:
        self.last += 1
        return self.last
