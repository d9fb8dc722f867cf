"""Whether the daemon can reach what it needs, and others cannot reach what it keeps."""

import os
import pwd
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from coopd.config.locate import SYSTEM_FILE
from coopd.config.schema import Config
from coopd.service.doctor.finding import Finding
from coopd.service.layout import USER, is_hidden
from coopd.sources.address import Address
from coopd.sources.scan import is_video_name

WRITE = os.R_OK | os.W_OK


def permissions(config: Config) -> Iterator[Finding]:
    """Check the daemon's access to its files and devices, and that secrets are closed to others.

    For the service, root tries each path as the service's user. Others can try only their own.
    """
    is_service = config.places.config_file == SYSTEM_FILE
    yield from _secrets(config)
    user = _service_user() if is_service else None
    if user and os.geteuid() == 0:
        with _acting_as(user):
            findings = list(_reach(config))
        yield from findings
    elif user and os.geteuid() != user.pw_uid:
        yield Finding("warning", USER, "run `sudo coopd doctor` to try the daemon's own rights")
    else:
        yield from _reach(config)
    for folder in filter(None, (source.folder for source in config.sources.values())):
        if is_service and is_hidden(folder):
            fix = "move it under /srv, or add it to the unit's BindReadOnlyPaths="
            yield Finding("warning", str(folder), f"hidden from the service by default; {fix}")


def _secrets(config: Config) -> Iterator[Finding]:
    state_dir, file = config.places.state_dir, config.places.config_file
    if state_dir.exists() and state_dir.stat().st_mode & stat.S_IRWXO:
        yield Finding("warning", str(state_dir), "open to every user; run chmod o= on it")
    cameras = [source.camera for source in config.sources.values() if source.camera]
    has_password = any(Address.parse(camera.get_secret_value()).secrets for camera in cameras)
    if file and has_password and file.stat().st_mode & stat.S_IROTH:
        yield Finding("warning", str(file), "every user can read its passwords; run chmod o= on it")


def _reach(config: Config) -> Iterator[Finding]:
    state_dir, models_dir = config.places.state_dir, config.places.models_dir
    fix = "run chown -R on the folder, as the service does each time it starts"
    yield _verdict(state_dir, _unwritable(state_dir), "write", fix)
    if (file := config.places.config_file) and not _may(os.R_OK, file):
        yield _verdict(file, [file], "read", "give it to the daemon's group, with mode 640")
    if os.path.lexists(models_dir) and (closed := _closed(models_dir, os.R_OK)):
        yield _verdict(models_dir, closed, "read", "run chmod -R a+rX on the folder")
    for source in config.sources.values():
        camera = source.camera.get_secret_value() if source.camera else ""
        if source.folder and not _may(os.F_OK, source.folder):
            detail = "the daemon finds no such folder; make it, mount it, or open those above it"
            yield Finding("failure", str(source.folder), detail)
        elif source.folder:
            closed = _closed(source.folder, os.R_OK, is_video_name)
            fix = "give it to the daemon's group, with chgrp and chmod g+rX"
            yield _verdict(source.folder, closed, "read", fix)
        elif camera.startswith("/") and (device := Path(camera)).exists():
            closed = [] if _may(WRITE, device) else [device]
            yield _verdict(device, closed, "open", "it should belong to the group video")


def _verdict(path: Path, closed: list[Path], verb: str, fix: str) -> Finding:
    if not closed:
        return Finding("ok", str(path), f"the daemon can {verb} it")
    more = f" and {len(closed) - 1} more" if len(closed) > 1 else ""
    return Finding("failure", str(path), f"the daemon cannot {verb} {closed[0]}{more}; {fix}")


def _unwritable(state_dir: Path) -> list[Path]:
    """The paths that stop the daemon writing its state.

    A state folder that is still to be made needs only the nearest one above it.
    """
    nearest = next(filter(os.path.lexists, [state_dir, *state_dir.parents]))
    if nearest == state_dir:
        return _closed(state_dir, WRITE)
    return [] if _may(WRITE, nearest) else [nearest]


def _closed(
    top: Path, mode: int, matters: Callable[[str], bool] = lambda name: name[0] != "."
) -> list[Path]:
    """The folders, and the files that matter, in a tree that may not be used in this mode."""
    if not _may(mode | os.X_OK, top):
        return [top]
    closed = []
    with os.scandir(top) as entries:
        for entry in entries:
            path = Path(entry.path)
            if entry.is_dir(follow_symlinks=False):
                if entry.name[0] != "." and entry.name != "lost+found":
                    closed += _closed(path, mode, matters)
            elif not entry.is_symlink() and matters(entry.name) and not _may(mode, path):
                closed.append(path)
    return sorted(closed)


def _may(mode: int, path: Path) -> bool:
    return os.access(path, mode, effective_ids=True)


def _service_user() -> pwd.struct_passwd | None:
    try:
        return pwd.getpwnam(USER)
    except KeyError:
        return None


@contextmanager
def _acting_as(user: pwd.struct_passwd) -> Iterator[None]:
    """Take on a user's effective ids, so that access checks respect ACLs and network mounts."""
    group, groups = os.getegid(), os.getgroups()
    os.initgroups(user.pw_name, user.pw_gid)
    os.setegid(user.pw_gid)
    os.seteuid(user.pw_uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(group)
        os.setgroups(groups)
