"""Starting, watching and cancelling long work."""

from typing import Annotated, Any, Literal

from apiflask import APIBlueprint
from pydantic import Field
from sqlalchemy.orm import Session

from posecore.errors import InputError
from posecore.skeleton import YANG26, joint_weights
from webapp.api.shapes import job_shape
from webapp.context import load_clip, load_job, services
from webapp.store import jobs
from webapp.store.clips import people_of
from webapp.store.operations import Coordinate, Number, Strict
from webapp.store.runs import runs_of
from webapp.store.skeletons import as_skeleton
from webapp.store.tables import ClipRow, Job, Person

blueprint = APIBlueprint("jobs", __name__)
Answer = tuple[dict[str, Any], int]


class Start(Strict):
    frame: Number
    box: Annotated[list[Coordinate], Field(min_length=4, max_length=4)]


class Tracking(Strict):
    person: Number | None = None
    start: Start | None = None
    method: Literal["local", "full", "hog"] = "local"


class Correction(Strict):
    person: Number | None = None
    mode: Literal["single", "double"] = "double"


def started(job: Job) -> Answer:
    services().start(job)
    return job_shape(job), 202


@blueprint.post("/clips/<int:clip_id>/track")
@blueprint.input(Tracking, arg_name="body")
def track(clip_id: int, body: Tracking) -> Answer:
    """Track one person, or everyone, and then correct. `start` picks them by a box [x, y, w, h]; a click has no size."""
    with services().project.write() as session:
        clip = load_clip(session, clip_id)
        people = _chosen(session, clip, body.person)
        if not joint_weights(YANG26, as_skeleton(clip.skeleton)).any():
            raise InputError(f"{clip.name}: the detector knows none of its skeleton's joints; place them by hand")
        if body.start:
            x, y, width, height = body.start.box
            if len(people) > 1:
                raise InputError(f"{clip.name}: say which person `start` is for")
            inside = x <= clip.width and y <= clip.height and x + width >= -1 and y + height >= -1
            if body.start.frame >= clip.frames or min(width, height) < 0 or not inside:
                raise InputError(f"{clip.name}: the box to start from is outside the clip")
            jobs.cancel_work_on(session, people[0])
            people[0].start = body.start.model_dump()
        job = jobs.enqueue_tracking(session, clip, people, body.method)
    return started(job)


@blueprint.post("/clips/<int:clip_id>/correct")
@blueprint.input(Correction, arg_name="body")
def correct(clip_id: int, body: Correction) -> Answer:
    """Correct the tracked poses again, learning from the labels so far."""
    with services().project.write() as session:
        clip = load_clip(session, clip_id)
        people = [person for person in _chosen(session, clip, body.person) if "tracked" in runs_of(session, person)]
        if not people:
            raise InputError(f"{clip.name}: there is nothing to correct; track someone first")
        job = jobs.enqueue_correction(session, clip, people, body.mode)
    return started(job)


def _chosen(session: Session, clip: ClipRow, person_id: int | None) -> list[Person]:
    people = [person for person in people_of(session, clip) if person_id in (None, person.id)]
    if not people:
        raise InputError(f"{clip.name}: it has no such person")
    return people


@blueprint.get("/jobs/<int:job_id>")
def job_state(job_id: int) -> dict[str, Any]:
    """A job's status, progress and result."""
    with services().project.read() as session:
        return job_shape(load_job(session, job_id))


@blueprint.delete("/jobs/<int:job_id>")
def cancel(job_id: int) -> dict[str, Any]:
    """Cancel a job, or dismiss one that is over. An export's file goes with it."""
    with services().project.write() as session:
        job = load_job(session, job_id)
        jobs.cancel(job)
    services().project.export(job.id).unlink(missing_ok=True)
    return job_shape(job)


@blueprint.post("/jobs/<int:job_id>/retry")
def retry(job_id: int) -> Answer:
    """Run a failed job again."""
    with services().project.write() as session:
        job = load_job(session, job_id)
        jobs.retry(job)
    return started(job)
