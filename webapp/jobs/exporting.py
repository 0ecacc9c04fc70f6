"""An export for the page to download."""

from typing import Any

from posecore.progress import Progress
from webapp.export import export_project
from webapp.export_request import ExportRequest
from webapp.store.project import Project
from webapp.store.tables import Job


def run_export(project: Project, job: Job, progress: Progress) -> dict[str, Any]:
    out = project.export(job.id)
    manifest = export_project(project, ExportRequest(**job.settings), out, progress)
    return {"poses": manifest["poses"], "bytes": out.stat().st_size, "notes": manifest["notes"]}
