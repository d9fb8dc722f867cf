"""Counting from 1, in a way that can be copied with a stream, as `itertools.count` cannot."""

from dataclasses import dataclass


@dataclass
class Numbering:
    last: int = 0

    def __next__(self) -> int:
        self.last += 1
        return self.last
