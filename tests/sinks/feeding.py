"""Couriers driven step by step in the test's own process."""

from contextlib import contextmanager

from coopd.api import AlertSettings, Sink, SourceState
from coopd.delivery.alerts import AlertCourier
from coopd.delivery.copies import CopyCourier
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


def drain(courier):
    while courier.step():
        pass


@contextmanager
def _connected(courier):
    try:
        courier.connect()
        yield courier
        drain(courier)
    finally:
        courier.disconnect()


@contextmanager
def feeding(state_dir, sink, source="gate"):
    """All that is due is delivered on leaving."""
    file = ProgressFile(state_dir, sink.name)
    with (
        reading(state_dir) as db,
        _connected(AlertCourier(sink, db, file, file.load(), NoDaemon(source), None)) as courier,
    ):
        yield courier


@contextmanager
def copying(state_dir, url, site="north"):
    box = ProgressFile(state_dir, "postgresql").load().box
    with reading(state_dir) as db, _connected(CopyCourier(Server(url), site, db, box)) as courier:
        yield courier
