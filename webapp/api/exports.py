"""Exports: a job writes a zip, which is then downloaded."""

from typing import Any, Literal

from apiflask import APIBlueprint, abort
from flask import Response, send_file
from pydantic import BaseModel, Field

from webapp.api.jobs import Answer, started
from webapp.context import load_clip, load_job, services
from webapp.store import jobs
from webapp.store.clips import all_clips
from webapp.store.operations import Number, Strict
from webapp.store.summaries import count_poses

blueprint = APIBlueprint("exports", __name__)


class NewExport(Strict):
    clips: list[Number] | None = Field(None, min_length=1)
    frames: Literal["reviewed", "all"] = "reviewed"
    images: bool = True


class Scope(BaseModel):
    clip: Number | None = None


@blueprint.get("/exports/counts")
@blueprint.input(Scope, location="query", arg_name="query")
def counts(query: Scope) -> dict[str, Any]:
    """How many poses an export of a clip, or of the project, would hold."""
    with services().project.read() as session:
        return count_poses(session, None if query.clip is None else load_clip(session, query.clip))


@blueprint.post("/exports")
@blueprint.input(NewExport, arg_name="body")
def new_export(body: NewExport) -> Answer:
    """Export those clips, or all, as COCO keypoints."""
    with services().project.write() as session:
        clips = (
            [load_clip(session, clip_id) for clip_id in sorted(set(body.clips))] if body.clips else all_clips(session)
        )
        only = clips[0] if len(clips) == 1 else None
        caption = f"Export of {only.name if only else f'{len(clips)} clips'}"
        job = jobs.enqueue(session, "export", caption, body.model_dump() | {"clips": [clip.id for clip in clips]}, only)
    return started(job)


@blueprint.get("/exports/<int:job_id>.zip")
def download(job_id: int) -> Response:
    """The zip that a finished export job wrote."""
    with services().project.read() as session:
        job = load_job(session, job_id)
    if job.status != "done" or not (path := services().project.export(job.id)).is_file():
        abort(404, f"Job {job_id} has no file to download")
    return send_file(path, "application/zip", as_attachment=True, download_name=f"posemend-export-{job.id}.zip")
