"""Installing and removing, each as a list of steps that can be shown, or run again."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from coopd.config.locate import SYSTEM_FILE, places_in, read_table
from coopd.config.shipped import shipped_text
from coopd.errors import CoopdError
from coopd.service import release
from coopd.service.layout import (
    COMMAND,
    CURRENT,
    INBOX,
    PREVIOUS,
    RELEASES,
    SHIPPED,
    SYSUSERS,
    TMPFILES,
    UNIT,
    UNIT_FILE,
    USER,
    Root,
)
from coopd.service.programs import run
from coopd.service.wheels import to_carry

CHECKS_BEFORE_SWITCHING = "configuration", "models", "database"


@dataclass(frozen=True)
class InstallStep:
    """One step of installing or removing: what to print, and what to do."""

    description: str
    carry_out: Callable[[], object]


class Installation:
    """An install or an upgrade.

    Until the new release has passed its checks, the one in service is not touched.
    """

    def __init__(self, root: Root, bundle: Path | None) -> None:
        if bundle and not any(bundle.glob("*.whl")):
            raise CoopdError(f"{bundle} holds no wheels; make it with `coopd service bundle`")
        self._root, self._bundle = root, bundle

    def steps(self) -> list[InstallStep]:
        """The steps, in order. They are safe to repeat, and never overwrite the configuration."""
        root = self._root
        packages = ", ".join(f"{each.name} {each.version}" for each in to_carry(root / CURRENT))
        origin = f" from {self._bundle}" if self._bundle else ""
        verb = "Keep" if os.path.lexists(root / SYSTEM_FILE) else "Write"
        steps = [
            InstallStep(f"{verb} the configuration {root / SYSTEM_FILE}", self._configure),
            InstallStep(
                f"Add the user and group {USER}, {root / INBOX} and the state", self._add_user
            ),
            InstallStep(
                f"Install {packages} in {root / RELEASES}{origin}, on {release.service_python()}",
                lambda: self._release,
            ),
            InstallStep(f"Pull any missing models{origin}", self._pull_models),
            InstallStep(
                "Check the configuration, plugins, models and database with it", self._check
            ),
            InstallStep(f"Point {root / CURRENT} and {root / COMMAND} at it", self._switch),
            InstallStep(f"Write and enable {root / UNIT_FILE}", self._enable),
        ]
        return (
            [*steps, InstallStep("Start or restart the service", _restart)]
            if root.is_booted
            else steps
        )

    def _configure(self) -> None:
        file = self._root / SYSTEM_FILE
        if not os.path.lexists(file):
            _write(file, shipped_text("etc/coopd.toml"))

    def _add_user(self) -> None:
        root = self._root
        for path in SYSUSERS, TMPFILES:
            _write(root / path, shipped_text(SHIPPED[path]))
        options = [] if root.folder == Path("/") else [f"--root={root.folder}"]
        run("systemd-sysusers", *options, SYSUSERS.name, failure="cannot add the user")
        run("systemd-tmpfiles", *options, "--create", TMPFILES.name, failure="cannot make folders")

    @cached_property
    def _release(self) -> Path:
        return release.build(self._root, self._bundle)

    def _pull_models(self) -> None:
        options = [f"--from={self._bundle}"] if self._bundle else []
        self._ask_release("models", "pull", *options)

    def _check(self) -> None:
        self._ask_release("doctor", *(f"--only={name}" for name in CHECKS_BEFORE_SWITCHING))

    def _ask_release(self, *arguments: str) -> None:
        root = self._root
        places = places_in(SYSTEM_FILE, read_table(root / SYSTEM_FILE))
        env = os.environ | {
            "COOPD_CONFIG": str(root / SYSTEM_FILE),
            "COOPD_STATE_DIR": str(root / places.state_dir),
            "COOPD_MODELS_DIR": str(root / places.models_dir),
        }
        failure = "the service was left as it is; put this right, then run the command again:"
        run(self._release / "bin/coopd", *arguments, env=env, failure=failure)

    def _switch(self) -> None:
        release.switch(self._root, self._release)
        release.link(self._root / COMMAND, self._root / CURRENT / "bin/coopd")

    def _enable(self) -> None:
        _write(self._root / UNIT_FILE, shipped_text(SHIPPED[UNIT_FILE]))
        _systemctl(self._root, "enable")


def removal(root: Root) -> list[InstallStep]:
    """The steps that remove the service. Its configuration, state, videos, models and user stay."""
    steps = []
    if (root / UNIT_FILE).exists():
        steps.append(InstallStep("Stop and disable the service", partial(_disable, root)))
    files = [*SHIPPED, CURRENT, PREVIOUS]
    if (root / COMMAND).resolve().is_relative_to((root / RELEASES).resolve()):
        files.insert(0, COMMAND)
    for file in filter(os.path.lexists, (root / path for path in files)):
        steps.append(InstallStep(f"Delete {file}", file.unlink))
    if steps and root.is_booted:
        steps.append(InstallStep("Make systemd forget the unit", _reread_units))
    # Last, as this very program may be in there.
    if (root / RELEASES).is_dir():
        steps.append(
            InstallStep(f"Delete {root / RELEASES}", partial(shutil.rmtree, root / RELEASES))
        )
    return steps


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.new")
    draft.write_text(text, "utf-8")
    draft.replace(file)


def _systemctl(root: Root, verb: str) -> None:
    run("systemctl", f"--root={root.folder}", verb, UNIT, failure=f"cannot {verb} the service")


def _reread_units() -> None:
    run("systemctl", "daemon-reload", failure="systemd does not answer")


def _restart() -> None:
    _reread_units()
    failure = "the service did not start; see `journalctl -u coopd` and `coopd doctor`"
    run("systemctl", "restart", UNIT, failure=failure)


def _disable(root: Root) -> None:
    if root.is_booted:
        run("systemctl", "stop", UNIT, failure="cannot stop the service")
    _systemctl(root, "disable")
