"""Exports an Ultralytics checkpoint to ONNX. Run as `python -m ... CHECKPOINT OUTPUT`.

This is the only place that imports Ultralytics or torch, and it has a process to itself.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

TASKS = "detect", "segment", "pose"

ENVIRONMENT = {
    "YOLO_OFFLINE": "1",  # No usage reports and no update checks.
    "YOLO_AUTOINSTALL": "0",  # It would run pip in the daemon's environment.
    "ULTRALYTICS_SAFE_LOAD": "1",  # A checkpoint is a pickle, which could otherwise run code.
}


def export(checkpoint: Path, output: Path) -> None:
    """Export a detect, segment or pose checkpoint with dynamic shapes, or exit with the cause."""
    with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
        # Ultralytics writes its settings to the home folder, and the export beside the checkpoint.
        os.environ.update(ENVIRONMENT, YOLO_CONFIG_DIR=scratch, MPLCONFIGDIR=scratch)
        copy = shutil.copyfile(checkpoint, Path(scratch, "checkpoint.pt"))
        from ultralytics import YOLO

        try:
            model = YOLO(copy)
        except Exception:  # A damaged pickle can raise anything.
            sys.exit("it is cut off, or not a checkpoint that Ultralytics can load safely")
        if model.task not in TASKS:
            sys.exit(f"its task is {model.task}, and coopd takes {', '.join(TASKS)}")
        Path(model.export(format="onnx", dynamic=True, simplify=False, device="cpu")).rename(output)


if __name__ == "__main__":
    export(*map(Path, sys.argv[1:]))
