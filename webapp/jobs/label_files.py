"""Previewing and importing a large label file, with progress, and outside the server's memory."""

import shutil
from typing import Any

from posecore.progress import Progress
from webapp.actions.import_request import ImportRequest
from webapp.actions.label_import import LabelImport
from webapp.store import log
from webapp.store.project import Project
from webapp.store.tables import Job


def run_preview(project: Project, job: Job, progress: Progress) -> dict[str, Any]:
    return _label_import(project, job, job.settings["source"], progress).preview()


def run_labels(project: Project, job: Job, progress: Progress) -> dict[str, Any]:
    upload = job.settings["upload"]
    with project.read() as session:  # a crash may have come between the edit and the job's end
        edit, done = log.already_made(session, key := f"upload-{upload}"), {"question": None}
    if edit is None:
        edit, done = _label_import(project, job, upload, progress).apply(job.settings["author"], key)
    shutil.rmtree(project.upload(upload), ignore_errors=True)
    return done | {"edit": edit and edit.shown}


def _label_import(project: Project, job: Job, upload: str, progress: Progress) -> LabelImport:
    assert job.clip_id is not None
    return LabelImport.of_upload(project, job.clip_id, upload, ImportRequest(**job.settings["request"]), progress)
