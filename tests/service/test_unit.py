"""The shipped unit, as systemd's own tools read it."""

import shutil
import subprocess

import pytest

from coopd.config.daemon import DaemonConfig
from coopd.config.locate import SYSTEM_FILE, places_in
from coopd.config.shipped import shipped_text

UNIT = shipped_text("systemd/coopd.service")
SETTINGS = dict(line.split("=", 1) for line in UNIT.splitlines() if "=" in line)


@pytest.fixture
def analyze(program, tmp_path):
    tool = program("systemd-analyze")
    file = tmp_path / "coopd.service"
    file.write_text(UNIT.replace("/opt/coopd/current/bin/coopd", shutil.which("true")))
    return lambda *verb: subprocess.run(
        [tool, *verb, file], capture_output=True, text=True, check=False
    )


def test_systemd_finds_no_fault(analyze):
    done = analyze("verify")
    assert (done.returncode, done.stderr) == (0, "")


def test_exposure_is_at_most_two(analyze):
    done = analyze("security", "--offline=true", "--threshold=20")
    assert done.returncode == 0, done.stdout


def test_usb_cameras_stay_usable():
    assert "PrivateDevices" not in SETTINGS
    assert SETTINGS["DeviceAllow"] == "char-video4linux rw"
    assert SETTINGS["SupplementaryGroups"] == "video"


def test_a_hung_worker_is_replaced_before_the_watchdog_bites():
    assert float(SETTINGS["WatchdogSec"]) > DaemonConfig().hang_s


def test_the_systems_configuration_defaults_to_the_one_writable_folder(monkeypatch):
    monkeypatch.delenv("COOPD_STATE_DIR")
    assert str(places_in(SYSTEM_FILE, {}).state_dir) == f"/var/lib/{SETTINGS['StateDirectory']}"
