"""Turns a plugin's failures into one `plugin_fault` event for each bad spell."""

from collections import Counter
from collections.abc import Callable

from coopd.api import EventRule
from coopd.engine.episodes import Episode, RuleReport
from coopd.engine.guard import PluginFault
from coopd.engine.passage import Context
from coopd.records import EventRecord, Record

RULE = EventRule("plugin_fault", release_s=60.0)


class FaultLog:
    def __init__(self, context: Context, outbox: list[Record]) -> None:
        self._context = context
        self._outbox = outbox
        self._episodes: dict[str, Episode] = {}
        self._counts: Counter[str] = Counter()

    def add(self, fault: PluginFault) -> None:
        if fault.plugin not in self._episodes:
            self._episodes[fault.plugin] = Episode(RULE, None, self._context.events)
        self._counts[fault.plugin] += 1
        details = {"plugin": fault.plugin, "error": fault.message}
        details_with_count = {**details, "count": self._counts[fault.plugin]}
        report = RuleReport(self._context.time_s, True, (fault.reason,), details_with_count)
        self._post(self._episodes[fault.plugin].observe(report))

    def review(self, is_out_of_action: Callable[[str], bool]) -> None:
        """A spell lasts while its plugin is not being called, and ends once it works again."""
        for plugin, episode in self._episodes.items():
            if episode.is_open:
                self._post(
                    episode.observe(RuleReport(self._context.time_s, is_out_of_action(plugin)))
                )

    def close(self) -> None:
        for episode in self._episodes.values():
            self._post(episode.close())

    def _post(self, record: EventRecord | None) -> None:
        if record:
            self._outbox.append(record)
