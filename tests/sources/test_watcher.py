import pytest
from watchdog.observers import Observer

from benchmarks.rig import until
from coopd.config.daemon import DaemonConfig
from coopd.sources.folder import Watcher, is_video_name


def wait_until_settled(watcher, path):
    until(lambda: (listing := watcher.take()) and str(path) in listing.settled)
    watcher.stop()


@pytest.mark.parametrize("name", ["a.MOV", "é [1].mp4", "ch1.h264", "a.tmp.b.ts", "a\udcff.avi"])
def test_names_of_videos(name):
    assert is_video_name(name)


@pytest.mark.parametrize("name", ["a.mp4.part", ".a.mp4.Zx81aa", "._a.mp4", "a.tmp.mp4", "mp4"])
def test_names_of_other_files(name):
    assert not is_video_name(name)


def test_a_scan_finds_what_no_notification_announced(tmp_path, monkeypatch):
    def refuse(observer):
        raise OSError("inotify watch limit reached")

    monkeypatch.setattr(Observer, "start", refuse)
    watcher = Watcher(tmp_path, (), DaemonConfig(settle_s=0.1, scan_s=0.2))
    until(watcher.take)
    (tmp_path / "a.mp4").touch()
    wait_until_settled(watcher, tmp_path / "a.mp4")


def test_a_tree_that_is_moved_in_does_not_wait_for_a_scan(tmp_path):
    for folder in "inbox", "tree/deep":
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "tree/deep/a.mp4").touch()
    watcher = Watcher(tmp_path / "inbox", (), DaemonConfig(settle_s=0.1, scan_s=3600))
    until(watcher.take)
    (tmp_path / "tree").rename(tmp_path / "inbox/tree")
    wait_until_settled(watcher, tmp_path / "inbox/tree/deep/a.mp4")
