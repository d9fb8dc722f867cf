"""A base for what an analyzer keeps about a passage."""

from typing import Self


class LatestWins:
    """For a class in `Passage.state` whose later instance is enough when two passages merge."""

    def absorb(self, later: Self) -> None:
        """Take the later instance's attributes."""
        vars(self).update(vars(later))
