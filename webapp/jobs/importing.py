"""Taking a video into a project."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import select

from posecore.errors import InputError
from posecore.progress import Progress
from posecore.video import StoredClip, import_clip
from posecore.video.importing import Keep, relink_clip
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
    keep: Keep,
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
    with _used_up(project.upload(media)) as upload:
        if settings.pop("sample", False) and not project.media(media).exists():
            from posecore.sample import write_sample

            write_sample(upload / "sample.mp4")
        if not (files := project.uploaded_files(media)) and not project.media(media).exists():
            raise InputError(f"{settings['name']}: its upload is gone; add it again")
        clip = add_clip(project, _source(files, upload), keep="move", progress=progress, media=media, **settings)
        return {"clip": clip.id}


def relink(project: Project, clip: ClipRow, source: Path, keep: Keep, progress: Progress) -> None:
    """Give a clip its video back, and run again what failed for the lack of it."""
    relink_clip(source, project.media(clip.media), keep=keep, progress=progress)
    with project.write() as session:
        for failed in session.scalars(select(Job).filter_by(clip_id=clip.id, status="failed", dismissed=False)):
            if failed.kind == "relink":
                failed.dismissed = True
            else:
                jobs.retry(failed)


def run_relink(project: Project, job: Job, progress: Progress) -> None:
    with project.read() as session:
        clip = session.get_one(ClipRow, job.clip_id)
    with _used_up(project.upload(job.settings["upload"])) as upload:
        if files := project.uploaded_files(upload.name):
            relink(project, clip, _source(files, upload), "move", progress)
        else:  # all is well if it was a crash just after the move that had the job start over
            StoredClip(project.media(clip.media)).close()


@contextmanager
def _used_up(upload: Path) -> Iterator[Path]:
    """An upload goes once it is taken in or refused. After another failure, such as a full disk, a retry needs it."""
    try:
        yield upload
    except InputError:
        shutil.rmtree(upload, ignore_errors=True)
        raise
    shutil.rmtree(upload, ignore_errors=True)


def _source(files: list[Path], upload: Path) -> Path:
    return files[0] if len(files) == 1 else upload
