"""A model-based test: the real daemon through seeded sequences of all that can befall it.

The model is a set of visits, each filmed in two files, and which of them were erased.
"""

import random
import shutil
import signal
import time
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import datetime

import numpy as np
import pytest

from coopd.daemon.ipc import control
from coopd.errors import CoopdError
from coopd.store.entries import Erasure
from testbed.rig import write_clip
from tests.daemon.conftest import mischief
from tests.sinks.servers import SECRET
from tests.sinks.test_held_back import full_disk, locked_database

__all__ = ["mischief"]

FIRST, HOUR, RATE = 1_772_366_400, 3600, 10


def walk(visit):
    """Four seconds of one figure, whose clothes are its own."""
    figure = np.random.default_rng(visit).integers(90, 255, (20, 7, 3), np.uint8)
    for step in range(4 * RATE):
        picture = np.zeros((160, 320, 3), np.uint8)
        picture[60:140, 40 + 4 * step :][:, :28] = figure.repeat(4, 0).repeat(4, 1)
        yield picture


def visit_of(event):
    return int(datetime.fromisoformat(event["started_at"]).timestamp() - FIRST + 60) // HOUR


class Life:
    def __init__(self, daemon, inbox, chance):
        self.daemon, self.inbox, self.chance = daemon, inbox, chance
        self.visits, self.erased, self.to_come = 0, set(), []
        self.blockage, self.blocked_by = ExitStack(), None

    def files(self):
        return sorted(self.inbox.rglob("*.mp4"))

    def a_file_comes(self):
        if not self.to_come or self.chance.random() < 0.4:
            self.to_come += [(self.visits, 0), (self.visits, 1)]
            self.visits += 1
        visit, half = self.to_come.pop(self.chance.randrange(len(self.to_come)))
        name, pictures = f"{FIRST + visit * HOUR + 2 * half}.mp4", list(walk(visit))
        draft = write_clip(self.inbox.parent / name, pictures[2 * RATE * half :][: 2 * RATE], RATE)
        draft.rename(self.inbox / name)

    def a_file_is_moved_or_copied(self):
        (folder := self.inbox / f"folder {self.chance.randrange(3)}").mkdir(exist_ok=True)
        for file in self.chance.sample(self.files(), min(len(self.files()), 2)):
            if not (folder / file.name).exists():
                self.chance.choice([shutil.move, shutil.copy])(file, folder / file.name)

    def it_is_reloaded(self):
        self.daemon.signal(signal.SIGHUP)

    def it_is_killed(self):
        if self.blocked_by is full_disk:
            self.the_blockage_ends()
        self.daemon.stop(signal.SIGKILL)
        self.daemon.start().source("inbox")

    def a_visit_is_erased(self):
        if self.visits and self.blocked_by is not locked_database:
            visit = self.chance.randrange(self.visits)
            since = FIRST + visit * HOUR - 60
            with suppress(CoopdError), control.writing(self.daemon.state_dir, "a test") as writer:
                writer.erase(Erasure(source="inbox", since=since, until=since + 120))
                self.erased.add(visit)

    def the_store_is_blocked(self):
        self.the_blockage_ends()
        self.blocked_by = self.chance.choice([full_disk, locked_database])
        self.blockage.enter_context(self.blocked_by(self.daemon))

    def the_blockage_ends(self):
        self.blockage.close()
        self.blocked_by = None

    def time_passes(self):
        time.sleep(self.chance.uniform(1, 6))

    def step(self):
        weights = {self.a_file_comes: 6, self.a_file_is_moved_or_copied: 2, self.time_passes: 2}
        rare = self.it_is_reloaded, self.it_is_killed, self.a_visit_is_erased
        weights |= dict.fromkeys([*rare, self.the_store_is_blocked, self.the_blockage_ends], 1)
        [action] = self.chance.choices(list(weights), list(weights.values()))
        print(action.__name__)
        action()
        time.sleep(self.chance.uniform(0, 0.6))

    def found(self, whole=False):
        events = self.daemon.events("out_of_zone")
        return Counter(visit_of(e) for e in events if e["end_s"] - e["start_s"] > 3 or not whole)

    def is_settled(self):
        with control.writing(self.daemon.state_dir, "a test") as writer:
            states = {line.file: line.state for line in writer.files()}
        return states == dict.fromkeys(map(str, self.files()), "done")


@pytest.mark.usefixtures("mischief")
@pytest.mark.parametrize(
    ("seed", "steps"),
    [(0, 25), *(pytest.param(n, 60, marks=pytest.mark.slow) for n in range(1, 5))],
)
def test_no_event_is_lost_doubled_or_resurrected(
    daemon, watched, inbox, receiver, certificates, seed, steps
):
    hook = {"url": receiver.url, "secret": SECRET, "ca_file": certificates.ca}
    watched["sources"]["inbox"]["name_pattern"] = "%s"
    watched["plugins"] = {"enable": ["mischief", "webhook"], "disable": ["gait"], "webhook": hook}
    daemon.configure(watched | {"models": {"people": "blobs"}, "privacy": {"body_only": True}})
    daemon.start().source("inbox", "idle")
    life = Life(daemon, inbox, random.Random(seed))
    for _ in range(steps):
        life.step()
        assert life.erased.isdisjoint(life.found())
    life.the_blockage_ends()
    while life.to_come:
        life.a_file_comes()

    expected = Counter(set(range(life.visits)) - life.erased)
    with suppress(TimeoutError):
        daemon.until(lambda: life.is_settled() and life.found(whole=True) == expected)
    assert life.found() == life.found(whole=True) == expected
    events = daemon.events("out_of_zone")
    assert len(daemon.passages()) == len(events) > 0
    ids = {each["id"] for each in events}
    daemon.until(lambda: ids <= {each["data"]["id"] for each in receiver.messages()})
