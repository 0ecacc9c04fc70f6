"""An export for the page to download."""

from typing import Any

from posecore.progress import Progress
from webapp.export import export_project
from webapp.store.project import Project
from webapp.store.tables import Job


def run_export(project: Project, job: Job, progress: Progress) -> dict[str, Any]:
    out, settings = project.export(job.id), job.settings
    manifest = export_project(
        project, settings["clips"], out, which=settings["frames"], images=settings["images"], progress=progress
    )
    return {"poses": sum(clip["poses"] for clip in manifest["clips"]), "bytes": out.stat().st_size}
