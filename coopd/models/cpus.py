"""How many cores this process may really use."""

import os
from pathlib import Path, PurePosixPath


def available_cpus(root: Path = Path("/")) -> int:
    """The smaller of the CPU affinity and the tightest cgroup quota, in whole cores.

    Runtimes count the machine's cores instead, and under a container's limit or systemd's
    `CPUQuota=` their extra threads only get the whole process throttled.
    """
    quotas = (_quota(folder) for folder in _cgroup_folders(root))
    return max(1, int(min([len(os.sched_getaffinity(0)), *filter(None, quotas)])))


def _cgroup_folders(root: Path) -> list[Path]:
    """This process's cgroups and their ancestors, whose limits bind it too."""
    folders = []
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            group = PurePosixPath(name.lstrip("/"))
            folders += [root / "sys/fs/cgroup" / controllers / g for g in (group, *group.parents)]
    return folders


def _quota(folder: Path) -> float | None:
    version_1 = _read(folder / "cpu.cfs_quota_us") + _read(folder / "cpu.cfs_period_us")
    match (_read(folder / "cpu.max") or version_1).split():
        case [quota_us, period_us] if quota_us.isdigit():
            return int(quota_us) / int(period_us)
        case _:
            return None


def _read(path: Path) -> str:
    return path.read_text() if os.access(path, os.R_OK) else ""
