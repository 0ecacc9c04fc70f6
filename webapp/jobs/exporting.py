"""Exports, which may first have to wait for propagation."""

from pathlib import Path
from typing import Any

from sqlalchemy import select

from posecore.progress import Progress, share
from webapp.actions.export import export_project
from webapp.actions.export_request import ExportRequest, chosen_clips
from webapp.store.project import Project
from webapp.store.tables import Job, Person


def run_export(project: Project, job: Job, progress: Progress) -> dict[str, Any]:
    out = project.export(job.id)
    manifest = export_settled(project, ExportRequest(**job.settings), out, progress)
    return {"poses": manifest["poses"], "bytes": out.stat().st_size, "notes": manifest["notes"]}


def export_settled(project: Project, request: ExportRequest, out: Path, progress: Progress) -> dict[str, Any]:
    """`export_project`, once the machine's poses that it takes are up to date."""
    with project.read() as session:
        chosen = {clip.id for clip in chosen_clips(session, request)} if request.frames == "all" else set()
        people = session.execute(select(Person.clip_id, Person.edited, Person.stale).where(~Person.deleted))
        unsettled = sorted(chosen & {clip_id for clip_id, edited, stale in people if edited or stale})
    if unsettled:
        from webapp.jobs.live import settle  # it loads the compiled kernels

        for done, clip_id in enumerate(unsettled):
            settle(project, clip_id, share(share(progress, 0, 2), done, len(unsettled)))
        progress = share(progress, 1, 2)
    return export_project(project, request, out, progress)
