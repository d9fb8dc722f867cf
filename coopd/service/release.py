"""A release: one virtual environment under /opt/coopd, with coopd and its plugins."""

import hashlib
import os
import shutil
import sys
import sysconfig
import tempfile
from importlib import metadata
from pathlib import Path

from coopd.errors import CoopdError
from coopd.models.folder import sha256
from coopd.service.layout import CURRENT, PREVIOUS, RELEASES, Root, is_hidden
from coopd.service.programs import pip, run
from coopd.service.wheels import extras_in_use, make_wheel, to_carry

SYSTEM_PATH = "/usr/local/bin:/usr/bin"
COMPLETE = ".complete"
LAUNCHER = """#!/bin/sh
exec "$(dirname "$(readlink -f "$0")")/python" -P -m coopd "$@"
"""
"""pip's own script names its environment by a path, which is wrong once a `--root` tree boots."""


def service_python() -> Path:
    """The running interpreter or, if the daemon could not see it, the system's of that version."""
    name = f"python{sysconfig.get_python_version()}"
    for found in filter(None, (sys.executable, shutil.which(name, path=SYSTEM_PATH))):
        if not is_hidden(Path(found)):
            return Path(found).resolve()
    raise CoopdError(
        f"the service cannot use a Python in a home folder; install {name} under /usr or /opt"
    )


def build(root: Root, bundle: Path | None) -> Path:
    """Make a release of the running coopd and its plugins, and return its folder.

    The name holds a hash of the content, so a finished release with the same content is reused.
    """
    running = Path(sys.prefix).resolve()
    if running.parent == (root / RELEASES).resolve():
        return running  # So going back to the previous one takes no network.
    python = service_python()
    extras = extras_in_use(root / CURRENT)
    with tempfile.TemporaryDirectory(prefix="coopd-") as scratch:
        wheels = [make_wheel(each, Path(scratch), bundle) for each in to_carry(root / CURRENT)]
        content = hashlib.sha256(" ".join([str(python), *extras, *map(sha256, wheels)]).encode())
        release = root / RELEASES / f"{metadata.version('coopd')}-{content.hexdigest()[:8]}"
        if not (release / COMPLETE).exists():
            prune(root, keep=release)
            _create(release, python, [*map(str, wheels), *extras], bundle)
    return release


def switch(root: Root, release: Path) -> None:
    """Make a release the current one, keep the outgoing one as `previous`, and delete the rest."""
    outgoing = (root / CURRENT).resolve()
    if outgoing != release and outgoing.is_dir():
        link(root / PREVIOUS, outgoing)
    link(root / CURRENT, release)
    prune(root, keep=release)


def prune(root: Root, keep: Path) -> None:
    """Delete all other releases but the current one and the one to go back to."""
    kept = {path.resolve() for path in (keep, root / CURRENT, root / PREVIOUS)}
    for release in (root / RELEASES).glob("*"):
        if release.resolve() not in kept:
            shutil.rmtree(release)


def link(path: Path, target: Path) -> None:
    """Make or replace a symbolic link atomically.

    It is relative, to hold in a `--root` tree too.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.new")
    draft.unlink(missing_ok=True)
    draft.symlink_to(os.path.relpath(target, path.parent.resolve()))
    draft.replace(path)


def _create(release: Path, python: Path, packages: list[str], bundle: Path | None) -> None:
    failure = f"{python} cannot make an environment; it needs its venv and ensurepip modules"
    run(python, "-I", "-m", "venv", "--clear", release, failure=failure)
    if bundle:
        options = ["--no-index", f"--find-links={bundle.as_uri()}"]
        failure = f"{bundle} lacks a wheel for {python}; bundle on a box like this one"
    else:
        options = []
        failure = "pip cannot install the packages; without a network, use --from"
    pip(release / "bin/python", "install", *options, *packages, failure=failure)
    (release / "bin/coopd").write_text(LAUNCHER)
    os.sync()  # Or a power cut could leave the mark without the files.
    (release / COMPLETE).touch()
