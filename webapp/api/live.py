"""The live pose of a webcam's frames. Nothing is stored: the recording comes as an upload."""

from typing import Any

from apiflask import APIBlueprint, abort
from flask import request

from posecore.errors import InputError
from webapp.api.jobs import Answer
from webapp.api.shapes import skeleton_shape
from webapp.context import author, services
from webapp.jobs.previews import Preview, Previews
from webapp.store import models
from webapp.store.inputs import Name, Strict
from webapp.store.skeletons import as_skeleton, skeleton_named
from webapp.team.roles import allow

blueprint = APIBlueprint("live", __name__)
_previews = Previews()


class Viewing(Strict):
    skeleton: Name = "body14"


@blueprint.post("/live")
@allow("reviewer")
@blueprint.input(Viewing, arg_name="body")
def start(body: Viewing) -> Answer:
    """Start a live tracker, in place of the caller's earlier one. It ends after 20 seconds without a frame."""
    from webapp.jobs.trackers import usual_tracker  # slow to import, and the first page needs none of it

    project = services().project
    with project.write() as session:
        skeleton = skeleton_named(session, body.skeleton)
        model = models.learnt(session, skeleton, "in_use")
        if not (model or models.is_human(skeleton)):
            raise InputError(f"No tracker knows the joints of {skeleton.name} yet")
        tracker = usual_tracker(project, session, model)
    name = _previews.start(author(), tracker, as_skeleton(skeleton))
    return {"live": name, "body": skeleton_shape(skeleton)}, 201


@blueprint.post("/live/<live>/frames")
@allow("reviewer")
def pose(live: str) -> dict[str, Any]:
    """The pose in the next frame, as [x, y, chance] by joint name. The body is a JPEG picture."""
    return _preview(live).pose(request.get_data())


@blueprint.delete("/live/<live>")
@allow("reviewer")
def stop(live: str) -> dict[str, Any]:
    """End a live tracker."""
    _preview(live).stop()
    return {}


def _preview(name: str) -> Preview:
    return _previews.get(name, author()) or abort(404, "There is no such live tracker")
