"""Exports, which may first have to wait for propagation."""

from pathlib import Path
from typing import Any

from posecore.progress import Progress
from webapp.actions.export import export_project
from webapp.actions.export_request import ExportRequest, chosen_clips
from webapp.store.project import Project
from webapp.store.tables import Job


def run_export(project: Project, job: Job, progress: Progress) -> dict[str, Any]:
    out = project.export(job.id)
    manifest = export_settled(project, ExportRequest(**job.settings), out, progress)
    return {"poses": manifest["poses"], "bytes": out.stat().st_size, "notes": manifest["notes"]}


def export_settled(project: Project, request: ExportRequest, out: Path, progress: Progress) -> dict[str, Any]:
    """`export_project`, once the machine's poses that it takes are up to date."""
    if request.frames == "all":
        from webapp.jobs.live import settle  # it loads the compiled kernels

        with project.read() as session:
            clip_ids = [clip.id for clip in chosen_clips(session, request)]
        for clip_id in clip_ids:
            settle(project, clip_id, lambda done, total: progress(0, 1))
    return export_project(project, request, out, progress)
