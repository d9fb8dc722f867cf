"""A minimal Debian, booted under its own systemd, with no network."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from testbed.rig import until

PACKAGES = "systemd,dbus,sudo"
PYTHON_HOME = Path(sys.base_prefix).resolve()
"""It is copied in, as Debian's own Python is too old."""
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"

# The container gets a cgroup of its own as its whole tree, so the host needs no systemd.
BOOT = """
echo $$ > "$1/cgroup.procs"
exec unshare --mount --cgroup --pid --kill-child --mount-proc sh -ec '
    mount -t tmpfs tmpfs /run
    mount --bind "$1" /sys/fs/cgroup
    exec systemd-nspawn --boot --directory="$2" --bind-ro="$3:/media/stick" --machine=coopd-test \
        --private-network --register=no --keep-unit --link-journal=no --console=pipe
' sh "$@"
"""


@dataclass(frozen=True)
class Container:
    root: Path
    init_pid: int

    def attempt(self, script, user="root"):
        """A shell script, run in the user's home with their groups."""
        enter = "nsenter", f"--target={self.init_pid}", "--all"
        login = "runuser", "--login", user, "--command", f"set -e\n{script}"
        return subprocess.run(
            [*enter, *login],
            env={"PATH": PATH},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
            check=False,
        )

    def run(self, script, user="root", *, fails=False):
        done = self.attempt(script, user)
        assert "Traceback" not in done.stdout, done.stdout
        assert bool(done.returncode) == fails, done.stdout + self.journal()
        return done.stdout.strip()

    def unit(self, name):
        return self.run(f"systemctl show coopd --value --property={name}")

    def journal(self):
        return self.attempt("journalctl --unit=coopd --output=cat").stdout


def bootstrap(root):
    command = "debootstrap", "--variant=minbase", f"--include={PACKAGES}", "bookworm", root
    subprocess.run(command, check=True, capture_output=True)
    shutil.copytree(PYTHON_HOME, root / PYTHON_HOME.relative_to("/"), symlinks=True)
    (root / "usr/local/bin/python3").symlink_to(Path(sys.executable).resolve())
    (root / "etc/hosts").write_text("127.0.0.1 localhost\n")


@contextmanager
def booted(root, stick):
    """`stick` appears as /media/stick."""
    mounts = map(str.split, Path("/proc/mounts").read_text().splitlines())
    cgroup = Path(next(m[1] for m in mounts if m[2] == "cgroup2"), f"coopd-test-{os.getpid()}")
    cgroup.mkdir()
    command = "sh", "-ec", BOOT, "sh", cgroup, root, stick
    launcher = subprocess.Popen(command, stdin=subprocess.DEVNULL, env={"PATH": PATH})
    try:
        members = cgroup / "payload/init.scope/cgroup.procs"
        pids = until(lambda: members.exists() and members.read_text().split())
        container = Container(root, min(map(int, pids)))
        until(lambda: not container.attempt("systemctl is-active multi-user.target").returncode)
        yield container
    finally:
        launcher.kill()
        launcher.wait()
        until(lambda: "populated 0" in (cgroup / "cgroup.events").read_text())
        for folder, _, _ in os.walk(cgroup, topdown=False):
            Path(folder).rmdir()
