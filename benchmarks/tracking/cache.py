"""Remembers DETR's answers on disk, so that a second run of the benchmark costs a fraction."""

import pickle
import sqlite3
import zlib
from pathlib import Path

from benchmarks.data import ROOT
from coopd.api import Detection, Frame, Search
from coopd.perception.detr import DetrDetector, picture_size

FILE = ROOT / "build" / "detections.sqlite"


class CachedDetr(DetrDetector):
    """An answer is filed under the model's name and the checksum of the picture that it saw."""

    def __init__(self, file: Path) -> None:
        super().__init__(file, threads=1)
        self._name = file.name
        FILE.parent.mkdir(exist_ok=True)
        self._db = sqlite3.connect(FILE, timeout=60, isolation_level=None)
        self._db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS answers (question TEXT PRIMARY KEY, answer BLOB)"
        )
        self.passes = self.pixels = 0
        """What was asked for, remembered or not."""

    def detect(self, frame: Frame, search: Search) -> list[Detection]:
        size = picture_size(frame.size, search)
        self.passes, self.pixels = self.passes + 1, self.pixels + size[0] * size[1]
        question = f"{self._name} {frame.size} {size} {zlib.crc32(frame.rgb(size).data)}"
        row = self._db.execute("SELECT answer FROM answers WHERE question = ?", [question])
        if known := row.fetchone():
            return list(pickle.loads(known[0]))
        found = super().detect(frame, search)
        self._db.execute("REPLACE INTO answers VALUES (?, ?)", [question, pickle.dumps(found)])
        return found
