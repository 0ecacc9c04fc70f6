"""Taking a video into a project."""

import secrets
import shutil
from pathlib import Path
from typing import Any, Literal

from sqlalchemy import select

from posecore.errors import InputError
from posecore.progress import Progress
from posecore.video import StoredClip, import_clip
from webapp.store import jobs
from webapp.store.clips import add_person
from webapp.store.models import detectable
from webapp.store.project import Project
from webapp.store.skeletons import skeleton_named
from webapp.store.tables import ClipRow, Job


def add_clip(
    project: Project,
    source: Path,
    *,
    name: str,
    skeleton: str,
    stride: int,
    track: bool,
    keep: Literal["copy", "move", "link"],
    progress: Progress,
    media: str | None = None,
) -> ClipRow:
    """Import a clip with one person in it and, if asked and the detector knows their joints, queue their tracking.

    Called again with the same `media`, it carries on from where it was stopped.
    """
    media = media or secrets.token_hex(8)
    with project.write() as session:
        skeleton_id = skeleton_named(session, skeleton).id
        if clip := session.scalar(select(ClipRow).filter_by(media=media)):
            return clip
    folder = project.media(media)
    with (
        StoredClip(folder)
        if folder.exists()
        else import_clip(source, folder, keep=keep, name=name, progress=progress) as video
    ):
        shape = {"width": video.width, "height": video.height, "frames": len(video), "fps": video.fps}
    with project.write() as session:
        clip = ClipRow(
            name=name, media=media, skeleton_id=skeleton_id, stride=stride, trim=[0, shape["frames"] - 1], **shape
        )
        session.add(clip)
        session.flush()
        person = add_person(session, clip)
        if track and detectable(session, clip):
            jobs.enqueue_tracking(session, clip, [person])
    return clip


def run_import(project: Project, job: Job, progress: Progress) -> dict[str, Any]:
    settings = dict(job.settings)
    media = settings.pop("upload")
    upload = project.upload(media)
    try:
        if settings.pop("sample", False):
            from posecore.sample import write_sample

            upload.mkdir(parents=True, exist_ok=True)
            write_sample(upload / "sample.mp4")
        files = list(upload.glob("[!.]*"))
        if not files and not project.media(media).exists():
            raise InputError(f"{settings['name']}: its upload is gone; add it again")
        source = files[0] if len(files) == 1 else upload
        return {"clip": add_clip(project, source, keep="move", progress=progress, media=media, **settings).id}
    finally:
        shutil.rmtree(upload, ignore_errors=True)
