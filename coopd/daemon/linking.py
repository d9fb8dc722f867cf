"""The daemon's thread that links passages across cameras, by re-identification.

The workers' appearance descriptors go no further than this.
"""

import logging
import threading
import time
from collections.abc import Mapping
from concurrent.futures import wait
from queue import SimpleQueue
from typing import TYPE_CHECKING

from coopd.config.schema import Config
from coopd.daemon.write_queue import WriteQueue
from coopd.linking.tracklet import Tracklet

if TYPE_CHECKING:
    from coopd.linking.groups import Group

log = logging.getLogger(__name__)

EVERY_S = 2.0
ARCHIVE_S = 3600.0
"""Footage this old raises no urgent alert, so it can wait for another folder's."""


class Linking:
    """Feeds tracklets to each group of linked sources, and stores the links.

    Any thread may use it.
    """

    def __init__(self, queue: WriteQueue) -> None:
        self.backlogs: Mapping[str, bool] = {}
        """For each watched folder, whether it has files to analyse."""
        self._queue = queue
        self._inbox = SimpleQueue[tuple[str, dict[int, Tracklet], float]]()
        self._groups: dict[str, Group] = {}
        self._reached: dict[str, float] = {}
        self._settings: object = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="linking", daemon=True)
        self._thread.start()

    def adopt(self, config: Config) -> None:
        """Apply a configuration. If tracking or the models changed, everyone is forgotten."""
        self.backlogs = {
            n: self.backlogs.get(n, False) for n, s in config.sources.items() if s.folder
        }
        if self._settings != (settings := (config.tracking, config.models)):
            self._settings, self._groups = settings, {}
            if config.tracking.linked_sources:  # Only then are OpenCV and the rest loaded here.
                from coopd.linking.groups import groups_of

                self._groups = groups_of(config, config.tracking.linked_sources)

    def hear(self, source: str, tracklets: dict[int, Tracklet], until: float) -> None:
        """Queue a source's tracklets, by passage id.

        Call it once the passages' rows are in the write queue.
        """
        if source in self._groups:
            self._reached[source] = until
            self._inbox.put((source, tracklets, until))

    def holds_back(self, folder: str) -> bool:
        """Whether a folder of old footage should let a linked one catch up."""
        group, reached = self._groups.get(folder), self._reached.get(folder)
        if group is None or reached is None or time.time() - reached < ARCHIVE_S:
            return False
        others = (
            n for n, is_busy in self.backlogs.items() if is_busy and self._groups.get(n) is group
        )
        return any(self._reached.get(name, 0) < reached - ARCHIVE_S for name in others)

    def close(self) -> None:
        """Link what is left, and stop the thread."""
        self._stopping.set()
        self._thread.join()

    def _run(self) -> None:
        is_last = False
        while not is_last:
            is_last = self._stopping.wait(EVERY_S)
            try:
                self._round({} if is_last else self.backlogs)
            except Exception:  # Alarms must outlive a fault in linking.
                log.exception("linking failed, and starts afresh")
                for group in self._groups.values():
                    group.reset()

    def _round(self, backlogs: Mapping[str, bool]) -> None:
        groups = self._groups
        while not self._inbox.empty():
            source, tracklets, until = self._inbox.get()
            if group := groups.get(source):
                group.hear(source, tracklets, until, time.monotonic())
        for group in set(groups.values()):
            self._step(group, backlogs)

    def _step(self, group: Group, backlogs: Mapping[str, bool]) -> None:
        asked, gone = group.remembered, set[int]()
        if asked and not self._queue.is_late:
            stored = self._queue.submit(lambda writer: writer.persons(list(asked)))
            if wait([stored], EVERY_S / 2).done and not stored.exception():
                gone = asked - stored.result().keys()
        if links := group.step(gone, backlogs, time.monotonic()):
            self._queue.submit(lambda writer: writer.link(links))
