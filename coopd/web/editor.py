"""The API of the zone editor: get a source's picture, zones and lines, and save them."""

import os
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, request
from pydantic import BaseModel

from coopd.api import Frame
from coopd.config.load import check_source, load
from coopd.config.schema import Config
from coopd.daemon.ipc import control
from coopd.daemon.ipc.viewing import view_now
from coopd.engine.plan import Plan
from coopd.errors import CoopdError
from coopd.export.drawing import LINE_COLOUR, ZONE_COLOURS
from coopd.pictures import jpeg_bytes
from coopd.service.reload import reload_daemon
from coopd.sources.decode import frame_at
from coopd.web.rewrite import Renames, Shapes, read_shapes, save_shapes

PICTURE_SIDE_PX = 1920


class Save(BaseModel):
    """The body of a request that saves a source's zones and lines."""

    before: Shapes
    """What the page started from, so that no edit made meanwhile is undone."""
    after: Shapes
    renames: Renames


def backdrop(config: Config, source: str, video: Path | None = None) -> Frame:
    """A picture to draw on: from the video, else from the source. Privacy zones are blank."""
    return frame_at(video, 0.0, config.intake(source)) if video else view_now(config, source)


def check_writable(config: Config) -> Path:
    """Return the configuration's file, or raise if this process cannot replace it."""
    file = config.places.config_file
    if file is None:
        raise CoopdError("there is no configuration file, and so no source; see `coopd config`")
    if not os.access(file, os.W_OK) or not os.access(file.resolve().parent, os.W_OK):
        raise CoopdError(f"you may not write {file}; run this with sudo")
    return file


def editor_routes(config_file: Path | None, only: Mapping[str, Path | None] = {}) -> Blueprint:
    """The blueprint with the editor's `/api` routes.

    Given `only`, it serves just those sources, each perhaps with a video for its picture.
    """
    routes, saving = Blueprint("editor_api", __name__), threading.Lock()

    def chosen() -> tuple[Config, str]:
        config, source = load(config_file), request.args["source"]
        check_source(config, source)
        if source not in (only or config.sources):
            raise CoopdError("this editor was started for another source")
        return config, source

    @routes.get("/api/sources")
    def sources() -> list[str]:
        return list(only or load(config_file).sources)

    @routes.get("/api/backdrop")
    def picture() -> Response:
        config, source = chosen()
        frame = backdrop(config, source, only.get(source))
        return Response(jpeg_bytes(frame.rgb(frame.fit(PICTURE_SIDE_PX))), mimetype="image/jpeg")

    @routes.get("/api/shapes")
    def shapes() -> dict[str, Any]:
        config, source = chosen()
        kinds = {kind for step in Plan(config).steps(source) for kind in step.analyzer.kinds}
        return {
            "shapes": read_shapes(config.places.config_file, source),
            "kinds": sorted(kinds),
            "colours": {**ZONE_COLOURS, "line": LINE_COLOUR},
        }

    @routes.post("/api/shapes")
    def save() -> dict[str, Any]:
        (config, source), asked = chosen(), Save.model_validate(request.json)
        file = check_writable(config)
        with saving:
            if asked.before != read_shapes(file, source):
                raise CoopdError("the file was changed meanwhile; reload the page")
            save_shapes(file, source, asked.after, asked.renames)
            return _apply(config)

    return routes


def _apply(config: Config) -> dict[str, Any]:
    """Reload the daemon, if it runs on this file, and say what is in force."""
    places = config.places
    try:
        live = control.snapshot(places.state_dir)
        if live is None:
            return {"outcome": "It applies when the daemon is started.", "failed": False}
        if not (
            live.config_file
            and places.config_file
            and places.config_file.samefile(live.config_file)
        ):
            raise CoopdError("the daemon runs on another configuration")
        reload_daemon(places.state_dir)
    except (CoopdError, OSError) as error:
        return {"outcome": f"It is not in force: {error}", "failed": True}
    return {"outcome": "The daemon has reloaded, and it is in force.", "failed": False}
