"""Where the evaluation data is: `COOPD_SHARED`, else `../shared` beside the checkout."""

import csv
import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("COOPD_SHARED", ROOT.parent / "shared"))
VIDEO = SHARED / "data" / "video"
FACES = SHARED / "data" / "faces"


def read_csv(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
