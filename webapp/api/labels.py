"""Importing a label file into a clip. Its files are sent first, as an upload."""

import shutil
from typing import TYPE_CHECKING, Any

from apiflask import APIBlueprint

from posecore.errors import InputError
from webapp.actions.import_request import ImportRequest
from webapp.api.shapes import edit_shape
from webapp.api.uploads import upload_folder
from webapp.context import author, load_clip, services
from webapp.team.roles import allow

if TYPE_CHECKING:
    from webapp.actions.label_import import LabelImport

blueprint = APIBlueprint("labels", __name__)


def _import(clip_id: int, upload: str, body: ImportRequest) -> "LabelImport":
    from webapp.actions.label_import import LabelImport  # the first page needs none of the readers

    with services().project.read() as session:
        load_clip(session, clip_id)
    folder = upload_folder(upload)
    if not (files := sorted(folder.glob("[!.]*"))):
        raise InputError("No file was uploaded")
    path, name = (
        (files[0], files[0].name) if len(files) == 1 else (folder, f"{files[0].name} and {len(files) - 1} more")
    )
    return LabelImport(services().project, clip_id, path, name, body)


@blueprint.post("/clips/<int:clip_id>/imports/<upload>/preview")
@allow("reviewer")
@blueprint.input(ImportRequest, arg_name="body")
def preview(clip_id: int, upload: str, body: ImportRequest) -> dict[str, Any]:
    """What was read and skipped, and how joints, frames and people map. A `question` names a field to fill in."""
    return _import(clip_id, upload, body).preview()


@blueprint.post("/clips/<int:clip_id>/imports/<upload>")
@allow("reviewer")
@blueprint.input(ImportRequest, arg_name="body")
def apply(clip_id: int, upload: str, body: ImportRequest) -> dict[str, Any]:
    """Import the upload as one edit, which is null if it changes nothing. The upload is then gone."""
    edit, done = _import(clip_id, upload, body).apply(author())
    shutil.rmtree(upload_folder(upload), ignore_errors=True)
    services().wake("live")
    return done | {"edit": edit and edit_shape(edit)}
