import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from testbed.rig import Daemon, RtspServer, excerpt, write_clip


@pytest.fixture(scope="session")
def street(videos):
    """Six seconds of PETS09, at 7 frames a second: three people walking."""
    return list(excerpt(videos / "tracking/pets09/PETS09-S2L1.mp4", 0, 6))


@pytest.fixture(scope="session")
def clip(street, tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clip") / "street.mp4", street)


@pytest.fixture
def zones():
    """Only a corner is authorised, so everyone gives an event."""
    return {"corner": {"role": "authorised", "polygon": [[0.0, 0.0], [0.1, 0.0], [0.0, 0.1]]}}


@pytest.fixture
def inbox(tmp_path):
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox"


@pytest.fixture
def watched(inbox, zones):
    """A configuration with one folder, and little patience."""
    return {
        "sources": {"inbox": {"folder": str(inbox), "zones": zones}},
        "daemon": {"settle_s": 0.3, "scan_s": 2},
    }


@pytest.fixture
def daemon(tmp_path, models, watched, monkeypatch):
    """Not started yet. The `coopd` fixture's commands share its configuration and state."""
    with Daemon(tmp_path, watched) as daemon:
        monkeypatch.setenv("COOPD_CONFIG", str(daemon.config_file))
        yield daemon
    assert "Traceback" not in daemon.log


@pytest.fixture
def mischief(daemon, tmp_path):
    """Installs mischief.py as a plugin, with one beside it that cannot be imported."""
    site = tmp_path / "site"
    info = site / "mischief-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: mischief\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[coopd.plugins]\nmischief=mischief\nbroken=nowhere\n")
    for name in "mischief.py", "blobs.py":
        shutil.copy(Path(__file__).with_name(name), site)
    daemon.environment["PYTHONPATH"] = str(site)
    return site


@pytest.fixture
def rtsp(tmp_path, program):
    program("mediamtx")
    with ExitStack() as stack:
        yield lambda clips, password="": stack.enter_context(RtspServer(tmp_path, clips, password))
