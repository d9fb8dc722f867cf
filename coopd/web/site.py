"""Builds the Flask applications. Their pages are static, and fill themselves in from `/api`."""

from http import HTTPStatus
from pathlib import Path

from flask import Flask, Response, render_template
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from coopd.errors import CoopdError
from coopd.web.access import Access
from coopd.web.alerts import alert_routes
from coopd.web.editor import editor_routes

MAX_BODY_BYTES = 2 << 20
"""Twice the largest configuration: a save holds the shapes before and after."""


def whole_site(config_file: Path | None, access: Access) -> Flask:
    """The site of `coopd web`: the guard's page, and the editor for every source."""
    app = _site(access)
    app.register_blueprint(alert_routes(config_file))
    app.register_blueprint(editor_routes(config_file))
    app.add_url_rule("/", "alerts", lambda: render_template("alerts.html"))
    app.add_url_rule("/zones", "zones", lambda: render_template("editor.html", source=None))
    return app


def editor_site(config_file: Path | None, source: str, video: Path | None, access: Access) -> Flask:
    """The editor alone, on one source, with its picture from a video if one is given."""
    app = _site(access)
    app.register_blueprint(editor_routes(config_file, {source: video}))
    app.add_url_rule("/", "zones", lambda: render_template("editor.html", source=source))
    return app


def _site(access: Access) -> Flask:
    app = Flask(__name__, template_folder="static")
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    app.json.sort_keys = False  # type: ignore[attr-defined]
    access.protect(app)
    for kind in HTTPException, CoopdError, OSError, ValidationError, RecursionError:
        app.register_error_handler(kind, _explain)
    return app


def _explain(error: Exception) -> Response:
    """Turn an error into a plain-text response, which a page shows as it is."""
    if isinstance(error, HTTPException):
        return Response(error.description, error.code, mimetype="text/plain")
    text = str(error).encode(errors="backslashreplace")
    return Response(text, HTTPStatus.BAD_REQUEST, mimetype="text/plain")
