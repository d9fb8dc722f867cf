import time

import pytest
from typer.testing import CliRunner

from coopd.cli.main import app
from coopd.store import clock
from coopd.store.writer import Writer
from tests.store.scenes import NOON


@pytest.fixture
def writer(state_dir):
    with Writer(state_dir, "a test") as opened:
        yield opened


class Box:
    """The system's clocks, under a test's control."""

    def __init__(self):
        self.boot, self.uptime_s, self.wall_s = "first boot", 100.0, NOON

    def wait(self, seconds):
        self.uptime_s += seconds
        self.wall_s += seconds

    def reboot(self, off_s):
        self.boot, self.uptime_s = self.boot + " again", 0.0
        self.wall_s += off_s


@pytest.fixture
def box(monkeypatch):
    box = Box()
    monkeypatch.setattr(clock, "_system", lambda: (box.boot, box.uptime_s, box.wall_s))
    return box


@pytest.fixture(autouse=True)
def time_zone():
    """UTC, until a test calls this with another."""
    with pytest.MonkeyPatch.context() as patch:

        def use(name):
            patch.setenv("TZ", name)
            time.tzset()

        use("UTC")
        yield use
    time.tzset()


@pytest.fixture
def console():
    """Runs a command in this process, which is quicker. A `CoopdError` reaches the test."""

    def run(*args):
        result = CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    return run
