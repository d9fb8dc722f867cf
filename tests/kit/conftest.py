import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest


@pytest.fixture
def environment(tmp_path):
    """Runs shell scripts in a new virtual environment that has coopd and no plugin."""
    folder = tmp_path / "venv"
    venv.create(folder)
    packages = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    ours = sysconfig.get_path("purelib")
    (packages / "coopd.pth").write_text(f"import site; site.addsitedir({ours!r})")
    for name in "coopd", "pip", "pytest":
        (folder / "bin" / name).write_text(f'#!/bin/sh\nexec {folder}/bin/python -m {name} "$@"\n')
        (folder / "bin" / name).chmod(0o755)

    def shell(script, status=0):
        path = f"{folder}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}"
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return shell
