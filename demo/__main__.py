"""Starts the daemon, drops a clip in its folder, prints the events and stops."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import tomlkit

from coopd.cli.terminal.output import complain
from coopd.errors import CoopdError
from demo.sample import sample_clip

FOLDER = Path("build/demo")
CONFIG = FOLDER / "coopd.toml"
COOPD = Path(sys.executable).with_name("coopd")
PAVEMENT = [
    [0, 0.26], [0.72, 0.17], [0.88, 0.07], [1, 0.07], [1, 0.95], [0.56, 0.62], [0, 0.42]
]  # fmt: skip
"""The road that crosses the sample clip. Two people cut across the grass below it."""


def main(video: Path | None) -> None:
    """Run the demo on a video, or on the sample clip if none is given."""
    if video and not video.is_file():
        raise CoopdError(f"there is no file {video}")
    clip = video or sample_clip()
    source = "demo-" + re.sub(r"[^\w-]", "_", clip.stem, flags=re.ASCII)[:40]
    inbox = configure(source, with_pavement=video is None)
    coopd("models", "pull")

    with subprocess.Popen([COOPD, "run", "--config", CONFIG]) as daemon:
        try:
            print(f"\nThe daemon is watching {inbox}. Dropping {clip.name} there.", flush=True)
            dropped = Path(shutil.copyfile(clip, inbox / clip.name))
            wait_for(dropped, daemon)
            print(flush=True)
            coopd("events", "--source", source)
            print(flush=True)
        finally:
            daemon.terminate()
    suggest_next(source, dropped)


def configure(source: str, *, with_pavement: bool) -> Path:
    """Writes the configuration, and returns its empty inbox."""
    inbox = FOLDER / source
    shutil.rmtree(inbox, ignore_errors=True)
    inbox.mkdir(parents=True)
    table: dict[str, Any] = {"folder": source}
    if with_pavement:
        table["zones"] = {"pavement": {"role": "authorised", "polygon": PAVEMENT}}
    CONFIG.write_text(tomlkit.dumps({"state_dir": "state", "sources": {source: table}}), "utf-8")
    return inbox


def coopd(*arguments: str, capture: bool = False) -> str:
    """Run a coopd command on the demo's configuration, and exit if it fails."""
    command = [str(COOPD), *arguments, "--config", str(CONFIG)]
    done = subprocess.run(command, stdout=subprocess.PIPE if capture else None, text=True)
    if done.returncode:
        raise SystemExit(done.returncode)
    return done.stdout


def wait_for(dropped: Path, daemon: subprocess.Popen[bytes]) -> None:
    """Wait until the daemon has analysed the file. Raises if that fails, or the daemon stops."""
    while daemon.poll() is None:
        time.sleep(1.5)
        for line in coopd("files", "--format", "json", capture=True).splitlines():
            entry = json.loads(line)
            if Path(entry["file"]).resolve() != dropped.resolve():
                continue
            if entry["state"] == "failed":
                raise CoopdError(f"{dropped.name}: {entry['error']}")
            if entry["state"] == "done":
                return
    raise CoopdError("the daemon stopped early; its message is above")


def suggest_next(source: str, dropped: Path) -> None:
    """Print commands to try on the demo's results."""
    state = os.environ.get("COOPD_STATE_DIR")
    exports = f"COOPD_CONFIG={CONFIG}" + (f" COOPD_STATE_DIR={shlex.quote(state)}" if state else "")
    print(f"""
The daemon has stopped. Try next:

  . .venv/bin/activate && export {exports}
  coopd passages
  coopd analyze {shlex.quote(str(dropped))} --source {source} --annotate {FOLDER}
  make demo VIDEO=path/to/your/clip.mp4""")


if __name__ == "__main__":
    try:
        main(Path(os.environ["VIDEO"]).expanduser() if os.environ.get("VIDEO") else None)
    except (CoopdError, OSError) as error:
        complain(error)
        raise SystemExit(1) from None
