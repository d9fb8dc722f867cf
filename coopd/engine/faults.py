"""Turns each run of a plugin's failures into one `plugin_fault` event."""

from collections import Counter
from collections.abc import Callable

from coopd.api import EventRule
from coopd.engine.episodes import Episode, RuleReport
from coopd.engine.guard import PluginFault
from coopd.engine.passage import Context
from coopd.records import EventRecord, Record

RULE = EventRule("plugin_fault", release_s=60.0)


class FaultLog:
    """One stream's `plugin_fault` events, with an episode for each plugin."""

    def __init__(self, context: Context, outbox: list[Record]) -> None:
        self._context = context
        self._outbox = outbox
        self._episodes: dict[str, Episode] = {}
        self._counts: Counter[str] = Counter()

    def add(self, fault: PluginFault) -> None:
        """Count a failure, and open the plugin's event unless it is open."""
        if fault.plugin not in self._episodes:
            self._episodes[fault.plugin] = Episode(RULE, None, self._context.events)
        self._counts[fault.plugin] += 1
        details = {"plugin": fault.plugin, "error": fault.message}
        details_with_count = {**details, "count": self._counts[fault.plugin]}
        report = RuleReport(self._context.time_s, True, (fault.reason,), details_with_count)
        self._post(self._episodes[fault.plugin].observe(report))

    def review(self, is_out_of_action: Callable[[str], bool]) -> None:
        """Keep each event open while its plugin is out of action, and end it once that works."""
        for plugin, episode in self._episodes.items():
            if episode.is_open:
                self._post(
                    episode.observe(RuleReport(self._context.time_s, is_out_of_action(plugin)))
                )

    def close(self) -> None:
        """End the open events."""
        for episode in self._episodes.values():
            self._post(episode.close())

    def _post(self, record: EventRecord | None) -> None:
        if record:
            self._outbox.append(record)
