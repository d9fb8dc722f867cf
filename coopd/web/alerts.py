"""The API of the guard's page: alerts, their pictures, the sources' health, and responses."""

import io
import threading
from contextlib import nullcontext
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, request
from pydantic import BaseModel

from coopd.config.load import check_source, load
from coopd.config.locate import locate
from coopd.daemon.ipc import control
from coopd.daemon.ipc.alert_pictures import footage_of, still_of
from coopd.daemon.ipc.viewing import view_now
from coopd.export.stills import STILL_SIDE_PX
from coopd.pictures import jpeg_bytes
from coopd.store import clips, queries
from coopd.store.alerts import alerts
from coopd.store.columns import MAX_ID
from coopd.store.database import reading
from coopd.store.entries import Signature
from coopd.store.queries import Fields

RECENT = 30
EVENT = f"/api/events/<int(max={MAX_ID}):event_id>"
MAX_CLIP_S = 60.0


class ResponseForm(BaseModel):
    """The body of a request that acknowledges or marks an event."""

    by: str = ""
    note: str | None = None
    false_alarm: bool = True

    @property
    def signature(self) -> Signature:
        return Signature(self.by.strip() or "web", self.note)


def alert_routes(config_file: Path | None) -> Blueprint:
    """The blueprint with the `/api` routes of the guard's page."""
    routes, state_dir = Blueprint("alerts_api", __name__), locate(config_file).state_dir
    decoding = threading.Semaphore(1)  # Cutting pictures from files must leave the cameras a core.

    @routes.get("/api/state")
    def state() -> dict[str, Any]:
        live = control.snapshot(state_dir)
        with reading(state_dir) as db:
            found, with_clips = alerts(db), clips.kept(db)

        def shown(event: Fields) -> Fields:
            has_clip = bool(event["file"]) or event["id"] in with_clips
            return event | {"has_clip": has_clip}

        return {
            "daemon": live and asdict(live),
            "waiting": list(map(shown, found.waiting)),
            "recent": list(map(shown, found.recent[:RECENT])),
        }

    @routes.get(f"{EVENT}/still")
    def still(event_id: int) -> Response:
        with reading(state_dir) as db:
            event = queries.event(db, event_id)
            with decoding if event["file"] else nullcontext():
                jpeg = still_of(db, event, load(config_file), STILL_SIDE_PX)
        return Response(jpeg, mimetype="image/jpeg")

    @routes.get(f"{EVENT}/clip")
    def clip(event_id: int) -> Response:
        with reading(state_dir) as db, decoding:
            footage = footage_of(db, queries.event(db, event_id), load(config_file))
            footage.write_clip(video := io.BytesIO(), longest_s=MAX_CLIP_S)
        return Response(video.getvalue(), mimetype="video/mp4")

    @routes.get("/api/view")
    def view() -> Response:
        config, source = load(config_file), request.args["source"]
        check_source(config, source)
        frame = view_now(config, source)
        return Response(jpeg_bytes(frame.rgb(frame.fit(STILL_SIDE_PX))), mimetype="image/jpeg")

    routes.add_url_rule(
        f"{EVENT}/<any(ack, mark):action>",
        "respond",
        partial(_respond, state_dir),
        methods=["POST"],
    )
    return routes


def _respond(state_dir: Path, event_id: int, action: str) -> dict[str, Any]:
    reply = ResponseForm.model_validate(request.json)
    with control.writing(state_dir, "coopd web") as writer:
        if action == "ack":
            writer.acknowledge(event_id, reply.signature)
        else:
            writer.mark_false_alarm(event_id, reply.false_alarm, reply.signature)
    with reading(state_dir) as db:
        return queries.event(db, event_id)
