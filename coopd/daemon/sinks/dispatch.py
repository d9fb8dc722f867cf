"""All that the daemon tells the outside: its sinks and its metrics."""

from collections.abc import Callable
from contextlib import ExitStack, closing

from coopd.config.privacy import PrivacyConfig
from coopd.daemon.ipc.snapshot import SinkStatus, Snapshot
from coopd.daemon.picture_cache import PictureCaches
from coopd.daemon.settings import RunSettings
from coopd.daemon.sinks.runner import SinkRunner
from coopd.daemon.workers.messages import SinkCheck
from coopd.daemon.workers.process import WorkerProcess
from coopd.daemon.workers.runner import load, retire
from coopd.daemon.write_queue import WriteQueue
from coopd.errors import CoopdError

GRACE_DAYS = 1.0
"""How long retention waits for a sink that is behind."""


class Dispatch:
    """Owns the sinks' runners, the metrics endpoint and the picture caches."""

    def __init__(self, queue: WriteQueue, snapshot: Callable[[], Snapshot]) -> None:
        self.caches = PictureCaches()
        self._queue, self._snapshot = queue, snapshot
        self._runners: list[SinkRunner] = []
        self._listening: tuple[str, int] | None = None
        self._endpoint = ExitStack()

    def adopt(self, settings: RunSettings, tick: Callable[[], None]) -> None:
        """Start the sinks and the endpoint. Nothing changes if it raises `CoopdError`.

        A new sink's cursor is set before this returns, so it misses no later event.

        Sinks always start afresh, which also reads their certificates and credentials again.
        """
        destinations = _list_sinks(settings, tick)
        self._listen(settings)
        retire(self._runners)
        self._runners = [
            SinkRunner(name, destination, settings, self._queue, self.caches)
            for name, destination in destinations.items()
        ]
        for runner in self._runners:
            runner.thread.start()

    def close(self) -> None:
        retire(self._runners)
        self._endpoint.close()

    def status(self) -> list[SinkStatus]:
        return [runner.sink for runner in self._runners]

    def with_grace(self, privacy: PrivacyConfig) -> PrivacyConfig:
        """The privacy settings, with retention extended while any sink is not online."""
        if privacy.retention_days is None or all(s.state == "online" for s in self.status()):
            return privacy
        return privacy.model_copy(update={"retention_days": privacy.retention_days + GRACE_DAYS})

    def _listen(self, settings: RunSettings) -> None:
        metrics = settings.config.metrics
        address = (metrics.host, metrics.port) if metrics.enabled else None
        if address == self._listening:
            return
        if self._listening and address and address[1] == self._listening[1]:
            raise CoopdError("a new [metrics] host on the same port takes a restart")
        endpoint = ExitStack()
        if address:
            from coopd.daemon.sinks.endpoint import listening

            state_dir = settings.config.places.state_dir
            endpoint.enter_context(listening(address, state_dir, self._snapshot))
        self._endpoint.close()
        self._endpoint, self._listening = endpoint, address


def _list_sinks(settings: RunSettings, tick: Callable[[], None]) -> dict[str, str]:
    """Where each enabled sink sends. Only a worker may load plugins, so one is asked."""
    if not settings.config.plugins.enable:
        return {}
    with closing(WorkerProcess("sinks", settings.forks, settings.masked)) as worker:
        setup = SinkCheck(*settings.of(list(settings.config.sources)))
        return load(worker, setup, tick).sinks
