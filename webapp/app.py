"""The application factory."""

import mimetypes
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import orjson
from apiflask import APIFlask, HTTPError
from flask import redirect, render_template, request, url_for
from flask.json.provider import JSONProvider
from sqlalchemy.exc import DataError, OperationalError

from posecore.errors import InputError
from webapp import pages
from webapp.api import (
    accounts,
    clips,
    edits,
    exports,
    jobs,
    labels,
    live,
    models,
    poses,
    review,
    scores,
    team,
    upkeep,
    uploads,
)
from webapp.assets import asset_folder
from webapp.context import Services
from webapp.security import protect
from webapp.store.database import JSON_OPTIONS
from webapp.store.project import Project
from webapp.team.exposure import Exposure


class _Json(JSONProvider):
    """Writes arrays directly, and NaN as null."""

    def dumps(self, obj: Any, **kwargs: Any) -> str:
        return orjson.dumps(obj, option=JSON_OPTIONS).decode()

    def loads(self, s: str | bytes, **kwargs: Any) -> Any:
        return orjson.loads(s)


def create_app(project: Project, wake: Callable[..., None], exposure: Exposure | None = None) -> APIFlask:
    """`wake(lane, *note)` is called whenever there is background work for that lane."""
    mimetypes.add_type("text/javascript", ".js")  # some Windows registries say text/plain, which browsers refuse
    app = APIFlask(
        "webapp",
        title="Posemend",
        version=version("posemend"),
        spec_path="/api/openapi.json",
        docs_path=None,
        static_folder=str(asset_folder("static")),
        static_url_path="/static",
    )
    app.json = _Json(app)
    app.config.update(OPENAPI_VERSION="3.1.0", AUTO_SERVERS=False)
    app.spec_processor(_described)
    app.extensions["posemend"] = Services(project, wake, exposure or Exposure())
    protect(app)
    app.register_blueprint(pages.blueprint)
    app.register_blueprint(scores.page)
    for topic in (
        accounts,
        clips,
        edits,
        exports,
        jobs,
        labels,
        live,
        models,
        poses,
        review,
        scores,
        team,
        upkeep,
        uploads,
    ):
        app.register_blueprint(topic.blueprint, url_prefix="/api")
    app.error_processor(lambda error: _failure(_message(error), error.status_code, error.headers))
    app.register_error_handler(InputError, lambda error: _failure(str(error), 422))
    app.register_error_handler(DataError, lambda error: _failure("The database cannot hold such text or numbers", 422))
    app.register_error_handler(MemoryError, lambda error: _failure("The server has too little memory for this", 503))
    app.register_error_handler(OSError, lambda error: _failure(f"The project's disk failed: {error.strerror}", 503))
    app.register_error_handler(OperationalError, lambda error: _failure(f"The database failed: {error.orig}", 503))
    return app


def _described(spec: Any) -> dict[str, Any]:
    from webapp.api.openapi import complete  # its many models are slow to load

    return complete(spec)


def _message(error: HTTPError) -> str:
    faults = [f"{name}: {why[0]}" for fields in dict(error.detail or {}).values() for name, why in fields.items()]
    return "; ".join(faults[:3]) or str(error.message)


def _failure(message: str, status: int, headers: Any = None) -> Any:
    if request.path.startswith("/api/"):
        return {"message": message}, status, headers or {}
    if status == 401:
        return redirect(url_for("pages.login", next=request.full_path.removesuffix("?")))
    return render_template("error.html", message=message), status
