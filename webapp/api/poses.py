"""Pictures, and the poses that lie on them."""

from typing import Any

from apiflask import APIBlueprint, abort
from flask import Response
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from webapp.context import load_clip, services
from webapp.store import log
from webapp.store.clips import people_of
from webapp.store.inputs import Number
from webapp.store.runs import read_layer, read_run, runs_of
from webapp.store.tables import BLOCK, Person
from webapp.store.values import SOURCES, current_values, rejected
from webapp.team.roles import allow

blueprint = APIBlueprint("poses", __name__)


class Picture(BaseModel):
    size: int | None = Field(None, ge=16, le=4096)
    media: str = ""


class Window(BaseModel):
    first: Number = 0
    count: int = Field(BLOCK, ge=1, le=1024)
    layers: bool = False


@blueprint.get("/clips/<int:clip_id>/frames/<int:frame>.jpg")
@allow("labeller")
@blueprint.input(Picture, location="query", arg_name="query")
def picture(clip_id: int, frame: int, query: Picture) -> Response:
    """A frame, at full size or with `size` as its longer side. With the clip's `media` given, browsers may keep it."""
    with services().project.read() as session:
        clip = load_clip(session, clip_id, even_deleted=True)
    if frame >= clip.frames:
        abort(404, f"{clip.name}: it has no frame {frame}")
    response = Response(services().video(clip).jpeg(frame, query.size), mimetype="image/jpeg")
    if query.media == clip.media:  # an id alone could be another project's clip, served earlier on this port
        response.headers["Cache-Control"] = "private, max-age=86400, immutable"
    return response


@blueprint.get("/clips/<int:clip_id>/times")
@allow("labeller")
def times(clip_id: int) -> dict[str, Any]:
    """When each frame is shown, in seconds after the first."""
    with services().project.read() as session:
        clip = load_clip(session, clip_id)
    return {"times": services().video(clip).times.round(4)}


@blueprint.get("/clips/<int:clip_id>/poses")
@allow("labeller")
@blueprint.input(Window, location="query", arg_name="query")
def poses(clip_id: int, query: Window) -> dict[str, Any]:
    """Everyone's current values on `count` frames from `first`; with `layers`, also the tracked and corrected poses."""
    with services().project.read() as session:
        clip = load_clip(session, clip_id, even_deleted=True)
        if query.first >= clip.frames:
            abort(404, f"{clip.name}: it has no frame {query.first}")
        frames = range(query.first, min(query.first + query.count, clip.frames))
        return {
            "first": frames.start,
            "version": clip.version,
            "revision": log.latest_revision(session, clip),
            "sources": SOURCES,
            "joints": clip.joint_ids,
            "people": {
                person.id: poses_shape(session, person, frames, query.layers) for person in people_of(session, clip)
            },
        }


def poses_shape(session: Session, person: Person, frames: range, with_layers: bool) -> dict[str, Any]:
    values = current_values(session, person, frames)
    layers = {}
    for name, run in runs_of(session, person).items() if with_layers else ():
        if name in ("tracked", "corrected"):
            layer, parts = read_layer(session, person, run, frames)[0], read_run(session, run, frames)
            layers[name] = {
                "xy": layer.xy.round(2),
                "rejected": rejected(person, name, frames),
                "parts": parts.xy.round(1),
                "part_size": parts.part_size.round(1),
            }
    return {
        "xy": values.shown_xy,
        "state": values.poses.state,
        "score": values.poses.score.round(3),
        "source": values.source,
        "layers": layers,
    }
