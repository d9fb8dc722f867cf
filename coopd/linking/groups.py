"""A linker for each group of sources: how far each may go, and when its descriptors expire."""

import math
from collections.abc import Iterable, Mapping, Sequence

from coopd.config.schema import Config
from coopd.linking.linker import Linker
from coopd.linking.tracklet import Tracklet
from coopd.records import Link

MAX_REMEMBERED = 5000
"""Passages of one group, in about 100 MB, while one of its folders catches up."""


class Group:
    """Runs the linker of one group of sources.

    `now_s` is on any steady clock of the box. Other times are the footage's.
    """

    def __init__(self, config: Config, sources: Iterable[str]) -> None:
        self._config, self._memory_s = config, config.tracking.forget_after_s
        self._reached = dict.fromkeys(sources, -math.inf)
        self.reset()

    def reset(self) -> None:
        """Forget everyone, and all that was learnt."""
        self._linker = Linker(self._config)
        self._heard_s: dict[int, float] = {}

    @property
    def remembered(self) -> set[int]:
        return self._linker.remembered

    def hear(
        self, source: str, tracklets: Mapping[int, Tracklet], until: float, now_s: float
    ) -> None:
        """Take a source's tracklets, by passage id. It has been analysed up to `until`."""
        self._reached[source] = until
        for passage_id, tracklet in tracklets.items():
            self._linker.hear(passage_id, source, tracklet)
            self._heard_s[passage_id] = now_s

    def step(self, gone: set[int], folders: Mapping[str, bool], now_s: float) -> list[Link]:
        """Advance the linker, expire old passages, and return the links to store.

        `gone` passages are no longer stored. `folders` says of each whether it has a backlog. A
        folder's footage may yet come, so it is waited for. A camera that is behind is offline.
        """
        self._linker.drop(gone & self.remembered)
        own = {name: is_busy for name, is_busy in folders.items() if name in self._reached}
        newest_first = sorted(self.remembered, key=lambda each: -self._heard_s[each])
        self._heard_s = {each: self._heard_s[each] for each in newest_first}
        oldest_s = -math.inf if any(own.values()) else now_s - self._memory_s
        expired = [each for each in newest_first if self._heard_s[each] <= oldest_s]
        until = min((self._reached[name] for name in own), default=math.inf)
        return self._linker.advance(until, [*expired, *newest_first[MAX_REMEMBERED:]])


def groups_of(config: Config, groups: Iterable[Sequence[str]]) -> dict[str, Group]:
    """Each linked source's `Group`. There are none if `forget_after_s` is 0."""
    made = ((names, Group(config, names)) for names in groups if config.tracking.forget_after_s)
    return {source: group for sources, group in made for source in sources}
