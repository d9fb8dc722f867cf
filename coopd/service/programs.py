"""Runs the programs that do the installing."""

import subprocess
from collections.abc import Mapping
from pathlib import Path

from coopd.errors import CoopdError

MAX_LINES_QUOTED = 15


def run(*command: str | Path, failure: str, env: Mapping[str, str] | None = None) -> None:
    """Run a program silently. If it fails, raise `failure` with the last lines of its output."""
    try:
        done = subprocess.run(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            env=env,
            check=False,
        )
    except FileNotFoundError:
        raise CoopdError(f"{failure}: {command[0]} is not installed") from None
    if done.returncode:
        last_words = [line.rstrip() for line in done.stdout.splitlines() if line.strip()]
        raise CoopdError("\n  ".join([failure, *last_words[-MAX_LINES_QUOTED:]]))


def pip(python: str | Path, *arguments: str | Path, failure: str) -> None:
    """Run pip under `python`.

    The user's index and proxy apply; `PYTHONPATH` and the cache do not.
    """
    options = "--quiet", "--no-input", "--no-cache-dir", "--disable-pip-version-check"
    run(python, "-I", "-m", "pip", *options, *arguments, failure=failure)
