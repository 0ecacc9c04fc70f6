"""Emptying the bin."""

import shutil
from typing import Any

from sqlalchemy import select

from posecore.progress import Progress
from webapp.store.project import Project
from webapp.store.purging import remove_clip, with_passes
from webapp.store.tables import ClipRow, Job


def run_purge(project: Project, job: Job, progress: Progress) -> dict[str, Any]:
    """Rows go before files, and the job names both, so that after a crash it can finish. Linked videos stay."""
    clips, removed = job.settings["media"], 0
    folders = {folder.name: folder for folder in project.folder.glob("media/*")}
    for done, media in enumerate(clips):
        progress(done, len(clips))
        exports: list[int] = []
        with project.write() as session:
            if clip := session.scalar(select(ClipRow).filter_by(media=media)):
                if not clip.deleted:  # it was brought back meanwhile
                    continue
                exports += session.scalars(select(Job.id).join(ClipRow).where(with_passes(clip.id)))
                remove_clip(session, clip.id)
        for export in exports:
            project.export(export).unlink(missing_ok=True)
        if media in folders:
            shutil.rmtree(folders[media], ignore_errors=True)
        removed += 1
        project.give_way()
    return {"removed": removed}
