"""Runs a command, and says what it printed and what it cost."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Run:
    rows: list[dict[str, Any]]
    """The lines of its output that are JSON objects."""
    wall_s: float
    cpu_s: float
    peak_mb: float


def run(command: Sequence[object], environment: Mapping[str, str] | None = None) -> Run:
    began = time.perf_counter()
    with tempfile.TemporaryFile("w+") as errors:
        child = subprocess.Popen(
            list(map(str, command)),
            env={**os.environ, **(environment or {})},
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        )
        assert child.stdout
        with child.stdout:
            rows = [json.loads(line) for line in child.stdout if line.startswith('{"')]
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            errors.seek(0)
            raise SystemExit(f"{command} failed:\n{errors.read()}")
    cpu_s = usage.ru_utime + usage.ru_stime
    return Run(rows, time.perf_counter() - began, cpu_s, usage.ru_maxrss / 1024)


def run_coopd(*arguments: object) -> Run:
    """With JSON output, and a state folder that is thrown away."""
    with tempfile.TemporaryDirectory() as state:
        command = sys.executable, "-m", "coopd", *arguments, "--format", "json"
        return run(command, {"COOPD_STATE_DIR": state, "COOPD_CONFIG": os.devnull})
