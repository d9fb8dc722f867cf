"""An event as evidence: pictures with the time burnt in and the subject boxed, and their hashes."""

import importlib.metadata
import json
import shutil
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from coopd.api import Frame, Image
from coopd.export.events import EventFootage
from coopd.export.stills import stamped
from coopd.export.subject import find_subject
from coopd.export.video import write_video
from coopd.models.folder import sha256
from coopd.pictures import jpeg_bytes
from coopd.private_file import write_private
from coopd.store.dates import local
from coopd.store.queries import Fields

STILL, CLIP, MANIFEST = "still.jpg", "clip.mp4", "manifest.json"


def write_evidence(
    folder: Path,
    event: Fields,
    footage: EventFootage | None,
    still: bytes | None,
    margin_s: float | None,
    by: str,
) -> Fields:
    """Write an event's evidence to a new folder, and return its manifest.

    `still` is the alert's picture, if a daemon still holds it.
    """
    manifest: dict[str, Any] = {
        "event": event,
        "exported": {"by": by, "at": local(time.time()).isoformat(timespec="seconds")},
        "coopd": importlib.metadata.version("coopd"),
        "people_boxed": 1,
        "originals": [],
    }
    folder.mkdir(0o700)
    try:
        if footage:
            manifest |= _write_pictures(folder, footage, margin_s)
        if still:
            write_private(folder / STILL, still)
        manifest["files"] = [_described(file, file.name) for file in sorted(folder.iterdir())]
        write_private(folder / MANIFEST, json.dumps(manifest, indent=2).encode() + b"\n")
    except BaseException:
        shutil.rmtree(folder)
        raise
    return manifest


def _write_pictures(folder: Path, footage: EventFootage, margin_s: float | None) -> Fields:
    span_s, source = footage.span_s(margin_s), footage.event["source"]
    subject, zone = find_subject(footage, *span_s), footage.config.view(source).time_zone

    def drawn(frame: Frame) -> Image:
        moment = datetime.fromtimestamp(footage.origin + frame.time_s, UTC)
        date = moment.astimezone(ZoneInfo(zone) if zone else None)
        return stamped(frame, subject.boxes(frame), source, date)

    write_private(folder / STILL, jpeg_bytes(drawn(footage.still())))
    write_video(folder / CLIP, ((frame.time_s, drawn(frame)) for frame in footage.frames(*span_s)))
    files = [Path(str(part.file.file)) for part in footage.parts(*span_s)]
    originals = [footage.clip.file] if footage.clip else files
    return {
        "people_boxed": subject.candidates,
        "originals": [_described(file, str(file)) for file in originals],
    }


def _described(file: Path, name: str) -> Fields:
    return {"name": name, "bytes": file.stat().st_size, "sha256": sha256(file)}
