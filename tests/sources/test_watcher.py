import pytest
from watchdog.observers import Observer

from coopd.config.daemon import DaemonConfig
from coopd.sources import scan
from coopd.sources.folder import Watcher
from coopd.sources.scan import is_video_name
from testbed.rig import until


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


def listing_of(folder):
    watcher = Watcher(folder, (), DaemonConfig(settle_s=0.01))
    listing = until(lambda: (each := watcher.take()) and not each.changing and each)
    watcher.stop()
    return listing


def test_what_is_not_watched_is_counted_or_named(tmp_path):
    inbox = tmp_path / "inbox"
    (deep := inbox.joinpath(*"abcdefghijklmnopq")).mkdir(parents=True)
    (inbox / "linked").symlink_to(tmp_path.parent)
    (inbox / "latest").symlink_to(inbox / "a")
    for name in "1.jpg", "2.jpg", "init.mp4", "1.m4s", ".hidden":
        (inbox / name).touch()
    listing = listing_of(inbox)
    assert listing.unreadable == {str(inbox / "linked"): scan.LINKED, str(deep): scan.TOO_DEEP}
    assert listing.settled.keys() - listing.unreadable.keys() == {str(inbox / "1.m4s")}
    assert (listing.skipped, listing.skipped_example) == (2, "1.jpg")


def test_a_share_that_is_unmounted_from_a_subfolder_is_named(tmp_path, monkeypatch):
    (share := tmp_path / "share").mkdir()
    is_mounted, run = [True], scan.Scan.run

    def with_share(self):
        run(self).mounts[str(share)] = is_mounted[0]
        return self

    monkeypatch.setattr(scan.Scan, "run", with_share)
    watcher = Watcher(tmp_path, (), DaemonConfig(settle_s=0.01, scan_s=0.05))
    for is_mounted[0], unreadable in (True, {}), (False, {str(share): scan.UNMOUNTED}), (True, {}):
        until(lambda now=unreadable: (listing := watcher.take()) and listing.unreadable == now)
    watcher.stop()


def test_a_file_whose_listed_size_is_out_of_date_is_not_taken(tmp_path, monkeypatch):
    """As on NFS, where a listing comes from a cache, and only opening the file asks the server."""
    (file := tmp_path / "a.mp4").write_bytes(b"begun")
    cached = scan.stamp_of(file.stat())
    file.write_bytes(b"begun, and still going")
    monkeypatch.setattr(scan, "stamp_of", lambda status: cached)
    watcher = Watcher(tmp_path, (), DaemonConfig(settle_s=0.01))
    assert not any(until(watcher.take).settled for _ in range(5))
    monkeypatch.undo()
    wait_until_settled(watcher, file)
