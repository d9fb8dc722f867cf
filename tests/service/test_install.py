"""Installing into a tree of its own. test_under_systemd.py boots one."""

import os
import shutil
import stat
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from coopd.config.locate import SYSTEM_FILE
from coopd.errors import CoopdError
from coopd.service import release
from coopd.service.layout import COMMAND, CURRENT, INBOX, PREVIOUS, RELEASES, UNIT_FILE, Root

as_root = pytest.mark.skipif(
    os.geteuid() != 0 or not shutil.which("systemd-sysusers"), reason="needs root and systemd"
)


@pytest.fixture
def root(tmp_path):
    return Root(tmp_path / "a root")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def switch_to(root, name):
    (root / RELEASES / name / "bin").mkdir(parents=True, exist_ok=True)
    release.switch(root, root / RELEASES / name)


def test_a_dry_run_lists_the_steps_and_changes_nothing(coopd, root):
    said = coopd("service", "install", "--root", root.folder, "--dry-run").stdout
    assert str(root / UNIT_FILE) in said
    assert not root.folder.exists()


def test_a_folder_without_wheels_is_refused_before_any_change(coopd, root, tmp_path):
    done = coopd("service", "install", "--root", root.folder, "--from", tmp_path, status=1)
    assert "coopd service bundle" in done.stderr
    assert not root.folder.exists()


def test_a_bundle_is_never_mixed_with_other_files(coopd, models, tmp_path):
    (tmp_path / "notes.txt").touch()
    assert "not empty" in coopd("service", "bundle", tmp_path, status=1).stderr


def test_a_python_in_a_home_folder_is_passed_over_for_one_of_its_version(monkeypatch, tmp_path):
    name = f"python{sysconfig.get_python_version()}"
    monkeypatch.setattr(sys, "executable", "/home/someone/.pyenv/bin/python")
    monkeypatch.setattr(release, "SYSTEM_PATH", str(tmp_path))
    (tmp_path / "python3").symlink_to("/bin/sh")
    with pytest.raises(CoopdError, match=f"install {name}"):
        release.service_python()
    (tmp_path / name).symlink_to("/bin/true")
    assert release.service_python() == Path("/bin/true").resolve()


def test_switching_keeps_one_release_to_go_back_to(root):
    for name in "1", "2", "3", "3":
        switch_to(root, name)
    assert sorted(path.name for path in (root / RELEASES).iterdir()) == ["2", "3"]
    assert [str((root / link).readlink()) for link in (PREVIOUS, CURRENT)] == [
        "releases/2",
        "releases/3",
    ]


@as_root
def test_a_failed_install_keeps_the_configuration_and_the_release_in_service(coopd, root, tmp_path):
    switch_to(root, "old")
    (root / SYSTEM_FILE).parent.mkdir(parents=True)
    (root / SYSTEM_FILE).write_text("# mine\n")
    (tmp_path / "other-1-py3-none-any.whl").touch()

    done = coopd("service", "install", "--root", root.folder, "--from", tmp_path, status=1)

    assert "wheel" in done.stderr
    assert (root / CURRENT).resolve().name == "old"
    assert (root / SYSTEM_FILE).read_text() == "# mine\n"
    state = root.folder / "var/lib/coopd"
    assert list(map(mode, [root / SYSTEM_FILE, root / INBOX, state])) == [0o640, 0o2770, 0o750]
    assert (root / INBOX).stat().st_gid == state.stat().st_gid != 0


@as_root
def test_removal_leaves_what_is_not_the_services(coopd, root):
    switch_to(root, "1")
    others = [root / COMMAND, root / SYSTEM_FILE, root / INBOX / "clip.mp4"]
    for file in others:
        file.parent.mkdir(parents=True)
        file.touch()

    coopd("service", "remove", "--root", root.folder, "--dry-run")
    assert (root / CURRENT).exists()
    coopd("service", "remove", "--root", root.folder)
    assert not (root / RELEASES).exists()
    assert all(file.exists() for file in others)
    assert "not installed" in coopd("service", "remove", "--root", root.folder).stdout


@as_root
@pytest.mark.slow
def test_an_install_from_the_network_works_in_place_and_can_be_repeated(coopd, root):
    for _ in range(2):
        coopd("service", "install", "--root", root.folder)
    assert len(list((root / RELEASES).iterdir())) == 1
    assert subprocess.check_output([root / COMMAND, "--version"]).startswith(b"coopd")
    assert list(root.folder.glob("opt/coopd/models/detr*/model.onnx"))

    coopd("service", "remove", "--root", root.folder)
    assert not list(root.folder.rglob("coopd.service"))
    assert not (root / COMMAND).is_symlink()
