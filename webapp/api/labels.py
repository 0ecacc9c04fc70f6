"""Importing a label file into a clip. Its files are sent first, as an upload."""

import shutil
from typing import TYPE_CHECKING, Any

from apiflask import APIBlueprint
from pydantic import BaseModel, Field

from webapp.actions.import_request import ImportRequest
from webapp.api.jobs import Answer, started
from webapp.api.uploads import upload_folder
from webapp.context import author, load_clip, services
from webapp.store import jobs
from webapp.team.roles import allow

if TYPE_CHECKING:
    from webapp.actions.label_import import LabelImport

blueprint = APIBlueprint("labels", __name__)


class Manner(BaseModel):
    job: bool = Field(False, description="Answer at once with a job, which shows progress. Its `result` is the answer.")


def _import(clip_id: int, upload: str, body: ImportRequest) -> "LabelImport":
    from webapp.actions.label_import import LabelImport  # the first page needs none of the readers

    with services().project.read() as session:
        load_clip(session, clip_id)
    return LabelImport.of_upload(services().project, clip_id, upload_folder(upload).name, body)


def _as_job(clip_id: int, kind: str, body: ImportRequest, **settings: str) -> Answer:
    with services().project.write() as session:
        clip = load_clip(session, clip_id)
        caption = f"{'Reading labels for' if kind == 'preview' else 'Importing labels into'} {clip.name}"
        job = jobs.enqueue(session, kind, caption, settings | {"request": body.model_dump()}, clip)
        job.dismissed = kind == "preview"  # it concerns only whoever asked
    return started(job)


@blueprint.post("/clips/<int:clip_id>/imports/<upload>/preview")
@allow("reviewer")
@blueprint.input(Manner, location="query", arg_name="query")
@blueprint.input(ImportRequest, arg_name="body")
def preview(clip_id: int, upload: str, query: Manner, body: ImportRequest) -> dict[str, Any] | Answer:
    """What was read and skipped, and how joints, frames and people map. A `question` names a field to fill in."""
    if query.job:  # not as its `upload`, which goes when a job is cancelled
        return _as_job(clip_id, "preview", body, source=upload_folder(upload).name)
    return _import(clip_id, upload, body).preview()


@blueprint.post("/clips/<int:clip_id>/imports/<upload>")
@allow("reviewer")
@blueprint.input(Manner, location="query", arg_name="query")
@blueprint.input(ImportRequest, arg_name="body")
def apply(clip_id: int, upload: str, query: Manner, body: ImportRequest) -> dict[str, Any] | Answer:
    """Import the upload as one edit, which is null if it changes nothing. The upload is then gone."""
    if query.job:
        return _as_job(clip_id, "labels", body, upload=upload_folder(upload).name, author=author())
    edit, done = _import(clip_id, upload, body).apply(author())
    shutil.rmtree(upload_folder(upload), ignore_errors=True)
    services().wake("live")
    return done | {"edit": edit and edit.shown}
