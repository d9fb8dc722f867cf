"""Couriers driven step by step in the test's own process."""

from contextlib import contextmanager

from coopd.api.sinks import AlertSettings, Sink, SourceState
from coopd.delivery.alerts import AlertDriver
from coopd.delivery.copies import CopyDriver
from coopd.delivery.progress import ProgressFile
from coopd.store.database import reading
from coopd.store.fleet.connection import Server


class Listener(Sink):
    name = "listener"

    def __init__(self, **settings):
        super().__init__(AlertSettings(site="north", **settings))
        self.messages = []

    def send(self, message):
        self.messages.append(message)

    def refresh(self, sources):
        self.sources = sources

    def heard(self):
        return [(m.type.removeprefix("event_"), m.data.id) for m in self.messages]


class NoDaemon:
    def __init__(self, source):
        self.source, self.early = source, []

    def find_crop(self, passage):
        return None

    def find_still(self, event):
        return "c3RpbGw="

    def early_changes(self, after):
        return [each for each in self.early if each.serial > after]

    def sources(self):
        return [SourceState(self.source, "online", 2, ())]

    def sending(self, key):
        pass

    def masked(self, text):
        return text


def drain(driver):
    while driver.step():
        pass


@contextmanager
def _connected(driver):
    try:
        driver.connect()
        yield driver
        drain(driver)
    finally:
        driver.disconnect()


@contextmanager
def feeding(state_dir, sink, source="gate"):
    """All that is due is delivered on leaving."""
    file = ProgressFile(state_dir, sink.name)
    with (
        reading(state_dir) as db,
        _connected(AlertDriver(sink, db, file, file.load(), NoDaemon(source), None)) as driver,
    ):
        yield driver


@contextmanager
def copying(state_dir, url, site="north"):
    box = ProgressFile(state_dir, "postgresql").load().box
    with reading(state_dir) as db, _connected(CopyDriver(Server(url), site, db, box)) as driver:
        yield driver
