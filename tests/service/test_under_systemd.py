"""The documented commands on a minimal Debian under a real systemd, from install to removal."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from coopd.service.layout import is_hidden
from testbed.rig import until, write_clip
from tests.service.container import PYTHON_HOME, booted, bootstrap
from tests.service.packages import write_wheel

pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("container"),
    pytest.mark.skipif(
        os.geteuid() != 0
        or not all(map(shutil.which, ["debootstrap", "systemd-nspawn"]))
        or PYTHON_HOME.is_relative_to("/usr")
        or is_hidden(PYTHON_HOME),
        reason="needs root, debootstrap, systemd-container and a Python in a folder such as /opt",
    ),
]

CONFIG = "etc/coopd/coopd.toml"
INBOX = '[sources.inbox]\nfolder = "/srv/coopd/inbox"\n'
INSTALL = "sudo setup/bin/coopd service install --from /media/stick/bundle"


@pytest.fixture(scope="module")
def installed(tmp_path_factory, coopd, models, videos):
    folder = tmp_path_factory.mktemp("container")
    root, stick = folder / "root", folder / "stick"
    bootstrap(root)
    coopd("service", "bundle", stick / "bundle")
    shutil.copy(videos / "gait/weizmann/daria_run.mp4", stick / "run.mp4")
    write_clip(stick / "live.mkv", [np.zeros((120, 160, 3), np.uint8)] * 600)
    write_wheel(stick, "doorbell", requires=["coopd"])
    with booted(root, stick) as box:
        box.run("for name in admin member stranger; do useradd --create-home $name; done")
        box.run("echo 'admin ALL=NOPASSWD: ALL' > /etc/sudoers.d/admin")
        box.run(
            f"""
            umask 077
            python3 -m venv setup
            setup/bin/pip install --no-index -f /media/stick/bundle /media/stick/bundle/coopd*.whl
            {INSTALL}
            sudo usermod -aG coopd member
            """,
            "admin",
        )
        yield box
    shutil.rmtree(folder)


@pytest.fixture
def box(installed):
    """Each test leaves the service running, as it was installed."""
    original = (installed.root / CONFIG).read_text()
    yield installed
    (installed.root / CONFIG).write_text(original)
    installed.run("systemctl reload coopd || systemctl restart coopd")


def rows(box, command, user="member"):
    output = box.run(f"coopd {command} --format json 2>/dev/null", user)
    return [json.loads(line) for line in output.splitlines()]


def ledger_line(box, name, state):
    lines = (line for line in rows(box, "files") if Path(line["file"]).name == name)
    return next((line for line in lines if line["state"] == state), None)


def sources(box):
    return {source["name"]: source for source in rows(box, "status")[0]["sources"]}


def drop(box, name, mode="644"):
    box.run(f"install -m {mode} /media/stick/run.mp4 /srv/coopd/inbox/{name}", "member")


def test_the_unit_is_sound_and_the_doctor_content(box):
    assert (box.unit("ActiveState"), box.unit("UnitFileState")) == ("active", "enabled")
    assert box.run("systemd-analyze verify coopd.service") == ""
    box.run("systemd-analyze security --threshold=20 coopd.service")
    for user in "root", "member":
        assert {row["check"] for row in rows(box, "doctor", user)} > {"permissions", "daemon"}


def test_a_member_drops_a_video_and_queries_whether_the_daemon_is_up_or_not(box):
    drop(box, "first.mp4")
    until(lambda: ledger_line(box, "first.mp4", "done"))
    events = rows(box, "events --kind running")
    assert len(events) == 1

    box.run("systemctl stop coopd")
    assert box.unit("Result") == "success"
    assert rows(box, "events --kind running") == events


def test_nobody_else_can_read_or_drop(box):
    assert "Permission denied" in box.run("coopd events", "stranger", fails=True)
    for path in "/var/lib/coopd/coopd.db", f"/{CONFIG}":
        box.run(f"cat {path}", "stranger", fails=True)
    box.run("touch /srv/coopd/inbox/a.mp4", "stranger", fails=True)
    box.run("touch /var/lib/coopd/coopd.db", "member", fails=True)


def test_a_private_file_fails_with_its_fix_and_runs_once_fixed(box):
    drop(box, "private.mp4", "600")
    assert "chmod" in until(lambda: ledger_line(box, "private.mp4", "failed"))["error"]
    assert "private.mp4" in box.run("coopd doctor --only permissions", fails=True)

    box.run("chmod g+r /srv/coopd/inbox/private.mp4", "member")
    until(lambda: ledger_line(box, "private.mp4", "done"))


def test_a_reload_applies_a_good_configuration_and_refuses_a_bad_one(box):
    pid = box.unit("MainPID")
    box.run("mkdir -p /mnt/exports")
    (box.root / CONFIG).write_text(INBOX + '[sources.exports]\nfolder = "/mnt/exports"\n')
    box.run("systemctl reload coopd")
    until(lambda: sources(box)["exports"]["state"] == "idle")

    for mistake, word in ("[plugins.gait]\nruning = 2\n", "runing"), ("[broken\n", "TOML"):
        (box.root / CONFIG).write_text(INBOX + mistake)
        box.run("systemctl reload coopd", fails=True)
        assert word in box.journal()
    assert (box.unit("ActiveState"), box.unit("MainPID")) == ("active", pid)


def test_a_bad_configuration_starts_no_restart_loop(box):
    (box.root / CONFIG).write_text(INBOX + "[plugins.gait]\nruning = 2\n")
    box.run("systemctl restart coopd", fails=True)
    assert (box.unit("SubState"), box.unit("ExecMainStatus")) == ("failed", "78")


def test_the_watchdog_restarts_a_hung_daemon(box):
    hung = box.unit("MainPID")
    box.run(f"kill -STOP {hung}")
    until(lambda: box.unit("MainPID") not in {hung, "0"} and box.unit("SubState") == "running")
    assert "Watchdog timeout" in box.journal()

    drop(box, "after.mp4")
    until(lambda: ledger_line(box, "after.mp4", "done"))


def test_a_drop_in_gives_a_camera_its_password_and_opens_a_folder_in_a_home(box):
    (box.root / CONFIG).write_text("""
        [sources]
        home.folder = "/home/member/videos"
        gate.camera = "http://viewer@localhost:8000/live.mkv"
        gate.password_credential = "gate"
    """)
    drop_in = box.root / "etc/systemd/system/coopd.service.d/override.conf"
    drop_in.parent.mkdir()
    drop_in.write_text("""
        [Service]
        LoadCredential=gate:/etc/coopd/gate.password
        ProtectHome=tmpfs
        BindReadOnlyPaths=/home/member/videos
    """)
    box.run("install -D -m 644 /media/stick/run.mp4 videos/home.mp4", "member")
    box.run("""
        systemd-run python3 -m http.server --bind 127.0.0.1 --directory /media/stick
        (umask 077; echo 'p@ss/w0rd' > /etc/coopd/gate.password)
        systemctl daemon-reload
        systemctl restart coopd
        systemctl reload coopd
    """)
    until(lambda: sources(box)["gate"]["figures"]["frames"])
    until(lambda: ledger_line(box, "home.mp4", "done"))
    assert "w0rd" not in box.attempt("coopd doctor").stdout + box.journal()

    drop_in.unlink()
    box.run("systemctl daemon-reload; systemctl stop coopd")


def test_the_service_starts_after_root_restored_a_backup(box):
    box.run("""
        coopd db backup /root/copy.db
        systemctl stop coopd
        coopd db restore /root/copy.db
        systemctl start coopd
    """)
    drop(box, "restored.mp4")
    until(lambda: ledger_line(box, "restored.mp4", "done"))


def test_an_upgrade_checks_first_keeps_plugins_and_can_be_undone(box):
    def release():
        return box.run("readlink /opt/coopd/current")

    box.run("/opt/coopd/current/bin/python -m pip install --no-index /media/stick/doorbell-*.whl")
    (box.root / CONFIG).write_text(INBOX + '[plugins]\nenable = ["doorbell"]\n')
    box.run("systemctl reload coopd")
    old, pid = release(), box.unit("MainPID")
    box.run("echo '# newer' | tee -a setup/lib/python3.??/site-packages/coopd/errors.py", "admin")

    (box.root / CONFIG).write_text(INBOX + '[plugins]\nenable = ["doorbell", "gone"]\n')
    assert "plugin gone is not installed" in box.run(INSTALL, "admin", fails=True)
    assert (release(), box.unit("MainPID")) == (old, pid)

    (box.root / CONFIG).write_text(INBOX + '[plugins]\nenable = ["doorbell"]\n')
    box.run(INSTALL, "admin")
    new = release()
    assert new != old
    assert box.unit("MainPID") != pid
    assert "doorbell 1.0" in box.run("coopd doctor --only configuration")
    box.run(INSTALL, "admin")
    assert release() == new

    box.run("/opt/coopd/previous/bin/coopd service install")
    assert (release(), box.unit("SubState")) == (old, "running")


def test_removal_keeps_the_data_for_the_next_install(box):
    drop(box, "kept.mp4")
    until(lambda: ledger_line(box, "kept.mp4", "done"))
    passages = rows(box, "passages")

    box.run("coopd service remove")
    assert (box.unit("LoadState"), box.unit("MainPID")) == ("not-found", "0")
    box.run("command -v coopd", fails=True)

    box.run(INSTALL, "admin")
    assert rows(box, "passages") == passages != []
