"""Starting, watching and cancelling long work."""

import shutil
from typing import Any, Literal

from apiflask import APIBlueprint
from pydantic import Field
from sqlalchemy.orm import Session

from posecore.errors import InputError
from webapp.context import author, load_clip, load_job, services
from webapp.store import jobs, ranges
from webapp.store.clips import people_of
from webapp.store.inputs import Name, Number, Start, Strict
from webapp.store.jobs import Urgency
from webapp.store.models import detectable
from webapp.store.runs import runs_of
from webapp.store.tables import ClipRow, Job, Person
from webapp.store.values import machine_values
from webapp.team.roles import allow

blueprint = APIBlueprint("jobs", __name__)
Answer = tuple[dict[str, Any], int]


class Tracking(Strict):
    person: Number | None = None
    start: Start | None = None
    method: Literal["local", "full", "hog", "tcdbn"] | None = None
    detector: Name | None = Field(None, description="Without one, the project's choice.")


class Search(Strict):
    frame: Number


class Correction(Strict):
    person: Number | None = None
    mode: Literal["single", "double"] = "double"
    together: bool = Field(True, description="Choose the parts together; else each takes its own best window.")


def started(job: Job) -> Answer:
    services().start(job)
    return job.shown, 202


@blueprint.post("/clips/<int:clip_id>/track")
@allow("labeller")
@blueprint.input(Tracking, arg_name="body")
def track(clip_id: int, body: Tracking) -> Answer:
    """Track one person, or everyone, and then correct. A `start` where their track has a gap fills only that gap."""
    how = {"method": body.method, "detector": known_detector(body.detector)}
    with services().project.write() as session:
        clip = _detectable_clip(session, clip_id)
        people = _chosen(session, clip, body.person)
        if body.start is None:
            job = jobs.hurry(session, jobs.enqueue_tracking(session, clip, people, **how), Urgency.WANTED)
        elif len(people) > 1:
            raise InputError(f"{clip.name}: say which person `start` is for")
        else:
            job = jobs.hurry(session, _track_from(session, people[0], body.start, how), Urgency.AWAITED)
    return started(job)


def known_detector(name: str | None) -> str | None:
    if name is not None:
        from posecore.detect.catalogue import check_name  # slow to import, and seldom needed

        check_name(name)
    return name


def _track_from(session: Session, person: Person, start: Start, how: dict[str, Any]) -> Job:
    clip, picked = person.clip, start.checked(person.clip)
    tracked = machine_values(session, person, range(clip.frames), ["tracked"]).poses.present
    if tracked.any() and not tracked[start.frame]:
        gap = next(gap for gap in ranges.common(ranges.where(~tracked), [clip.trim]) if gap[1] >= start.frame)
        return jobs.enqueue_tracking(session, clip, [person], **how, frames=gap, start=picked)
    jobs.cancel_work_on(session, person)
    person.start = picked
    return jobs.enqueue_tracking(session, clip, [person], **how)


@blueprint.post("/clips/<int:clip_id>/find")
@allow("labeller")
@blueprint.input(Search, arg_name="body")
def find(clip_id: int, body: Search) -> Answer:
    """Add and track everyone on a frame who has no pose there yet. The job's result says how many were `added`."""
    with services().project.write() as session:
        clip = _detectable_clip(session, clip_id)
        if body.frame not in clip.kept:
            raise InputError(f"{clip.name}: frame {body.frame} is outside the clip")
        settings = {"frame": body.frame, "author": author()}
        job = jobs.enqueue(session, "find", f"Finding people in {clip.name}", settings, clip)
        jobs.hurry(session, job, Urgency.AWAITED)
    return started(job)


@blueprint.post("/clips/<int:clip_id>/correct")
@allow("labeller")
@blueprint.input(Correction, arg_name="body")
def correct(clip_id: int, body: Correction) -> Answer:
    """Correct the tracked poses again, learning from the labels so far."""
    with services().project.write() as session:
        clip = load_clip(session, clip_id)
        people = [person for person in _chosen(session, clip, body.person) if "tracked" in runs_of(session, person)]
        if not people:
            raise InputError(f"{clip.name}: there is nothing to correct; track someone first")
        job = jobs.enqueue_correction(session, clip, people, body.mode, body.together)
        jobs.hurry(session, job, Urgency.WANTED)
    return started(job)


def _detectable_clip(session: Session, clip_id: int) -> ClipRow:
    clip = load_clip(session, clip_id)
    if not detectable(session, clip):
        raise InputError(f"{clip.name}: the detector knows none of its skeleton's joints; place them by hand")
    return clip


def _chosen(session: Session, clip: ClipRow, person_id: int | None) -> list[Person]:
    people = [person for person in people_of(session, clip) if person_id in (None, person.id)]
    if not people:
        raise InputError(f"{clip.name}: it has no such person")
    return people


@blueprint.get("/jobs/<int:job_id>")
@allow("labeller")
def job_state(job_id: int) -> dict[str, Any]:
    """A job's status, progress and result."""
    with services().project.read() as session:
        return load_job(session, job_id).shown


@blueprint.delete("/jobs/<int:job_id>")
@allow("labeller")
def cancel(job_id: int) -> dict[str, Any]:
    """Cancel a job, or dismiss one that is over. Its upload or its export's file goes with it."""
    with services().project.write() as session:
        job = load_job(session, job_id)
        jobs.cancel(job)
    if upload := job.settings.get("upload"):
        shutil.rmtree(services().project.upload(upload), ignore_errors=True)
    services().project.export(job.id).unlink(missing_ok=True)
    return job.shown


@blueprint.post("/jobs/<int:job_id>/hurry")
@allow("labeller")
def hurry(job_id: int) -> dict[str, Any]:
    """Put a waiting job ahead of routine ones. The editor does this for the clip that it opens."""
    with services().project.write() as session:
        return jobs.hurry(session, load_job(session, job_id), Urgency.WANTED).shown


@blueprint.post("/jobs/<int:job_id>/retry")
@allow("labeller")
def retry(job_id: int) -> Answer:
    """Run a failed job again."""
    with services().project.write() as session:
        job = load_job(session, job_id)
        jobs.retry(job)
    return started(job)
