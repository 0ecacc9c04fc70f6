"""Exports: a job writes a zip, which is then downloaded."""

from pathlib import PurePath
from typing import Any

from apiflask import APIBlueprint, abort
from flask import Response, send_file
from pydantic import Field
from sqlalchemy import func, select
from werkzeug.utils import secure_filename

from posecore.formats.catalogue import FORMATS
from posecore.formats.splits import split_clips
from webapp.actions.export_request import COUNT_COLUMNS, ExportRequest, chosen_clips, count_poses, target_skeleton
from webapp.api.jobs import Answer, started
from webapp.api.scores import Scope
from webapp.context import load_job, services
from webapp.store import jobs
from webapp.store.clips import DATA_SET
from webapp.store.inputs import Limit
from webapp.store.listing import find_clips
from webapp.store.skeletons import all_skeletons
from webapp.store.tables import ClipRow
from webapp.store.team_work import IS_APPROVED
from webapp.team.roles import allow

blueprint = APIBlueprint("exports", __name__)


class Offered(Scope):
    approved: bool = Field(False, description="Only clips that a reviewer has approved.")
    limit: Limit = Field(None, description="The newest so many. Without it, all, oldest first.")
    search: str = Field("", max_length=255, description="With `limit`: words that the name must hold.")


@blueprint.get("/exports/choices")
@allow("reviewer")
@blueprint.input(Offered, location="query", arg_name="query")
def choices(query: Offered) -> dict[str, Any]:
    """The formats and skeletons, and how many poses of each clip are `human`, `reviewed`, and there in `all`."""
    with services().project.read() as session:
        scope = ClipRow.id == only.id if (only := query.one_clip(session)) else DATA_SET
        among = scope & IS_APPROVED if query.approved else scope
        sums = (func.coalesce(func.sum(getattr(ClipRow, name)), 0).label(to) for to, name in COUNT_COLUMNS.items())
        clips, found = find_clips(session, among, query.limit, "" if query.limit is None else query.search)
        return {
            "formats": {name: known.title for name, known in FORMATS.items()},
            "skeletons": list(all_skeletons(session)),
            "clips": [
                {"id": clip.id, "name": clip.name} | count_poses(clip)
                for clip in (clips[::-1] if query.limit is None else clips)
            ],
            "found": found,
            "totals": session.execute(select(func.count().label("clips"), *sums).where(among)).one()._asdict(),
            "approved_clips": session.scalar(select(func.count(ClipRow.id)).where(scope, IS_APPROVED)),
        }


@blueprint.post("/exports")
@allow("reviewer")
@blueprint.input(ExportRequest, arg_name="body")
def new_export(body: ExportRequest) -> Answer:
    """Start an export. The finished job's result has the number of `poses`, and `notes`."""
    with services().project.write() as session:
        clips = chosen_clips(session, body)
        target_skeleton(session, body)
        if body.split:  # refuses at once what cannot work
            split_clips({str(clip.id): 1 for clip in clips}, body.split, body.seed)
        only = clips[0] if len(clips) == 1 else None
        caption = f"Export of {only.name if only else f'{len(clips)} clips'} as {FORMATS[body.format].title}"
        job = jobs.enqueue(session, "export", caption, body.model_dump(), only)
    return started(job)


@blueprint.get("/exports/<int:job_id>.zip")
@allow("reviewer")
def download(job_id: int) -> Response:
    """The zip that a finished export job wrote."""
    with services().project.read() as session:
        job = load_job(session, job_id)
        subject = PurePath(session.get_one(ClipRow, job.clip_id).name).stem if job.clip_id else "export"
    if job.status != "done" or not (path := services().project.export(job.id)).is_file():
        abort(404, f"Job {job_id} has no file to download")
    name = secure_filename(f"posemend-{subject[:80]}-{job.settings['format']}-{job.id}.zip")
    return send_file(path, "application/zip", as_attachment=True, download_name=name)
