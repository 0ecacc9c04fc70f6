"""The queue of long work."""

import time
from collections.abc import Collection, Sequence
from enum import IntEnum
from typing import Any

from sqlalchemy import ColumnElement, Select, Update, bindparam, case, delete, or_, select, update
from sqlalchemy.orm import Session

from webapp.store.tables import ClipRow, Job, Person

ACTIVE = ("queued", "running")
MOST_CRASHES = 5
_REPORT_KEPT_SECONDS = 600
# Every poll runs one of these, so they are built once, and with no list that would be expanded each time.
_SHOWN = or_(*(Job.status == status for status in (*ACTIVE, "failed")), (Job.status == "done") & (Job.kind == "export"))
_NOTEWORTHY = select(Job).where(_SHOWN, ~Job.dismissed).order_by(Job.id)
_NOTEWORTHY_OF_CLIP = _NOTEWORTHY.filter_by(clip_id=bindparam("clip"))


class Urgency(IntEnum):
    ROUTINE = 0
    WANTED = 1
    """It is for the clip that a user is working on."""
    AWAITED = 2
    """A user has picked someone, and cannot go on without their pose."""


def enqueue(session: Session, kind: str, caption: str, settings: dict[str, Any], clip: ClipRow | None = None) -> Job:
    """Add a job, or return the same one if it is waiting already. It replaces the clip's failures of that kind."""
    clip_id = clip.id if clip else None
    if clip:
        dismiss_failures(session, kind, clip)
    waiting = session.scalars(select(Job).filter_by(kind=kind, clip_id=clip_id, status="queued"))
    job = next((job for job in waiting if job.settings == settings), None)
    if job is None:
        job = Job(kind=kind, clip_id=clip_id, caption=caption, settings=settings)
        session.add(job)
        session.flush()
    return job


def dismiss_failures(session: Session, kind: str, clip: ClipRow) -> None:
    session.execute(update(Job).filter_by(kind=kind, clip_id=clip.id, status="failed").values(dismissed=True))


def hurry(session: Session, job: Job, urgency: Urgency) -> Job:
    """Put a job ahead of less urgent ones. For one that is awaited, a running job stops, to start over later."""
    job.urgency = max(job.urgency, urgency)
    if urgency == Urgency.AWAITED:
        lesser = select(Job).where(Job.kind.in_(("track", "correct", "score")), Job.urgency < urgency)
        # A cluster runs several: the one on the same clip must go, else the one that loses least.
        running = session.scalars(lesser.filter_by(status="running")).all()
        if in_the_way := min(running, key=lambda other: (other.clip_id != job.clip_id, other.progress), default=None):
            requeue(session, Job.id == in_the_way.id)
    return job


def next_waiting(kinds: Sequence[str]) -> Select[Job]:
    """The most urgent waiting job; among those, the oldest of the first of `kinds` that has one."""
    rank = case({kind: place for place, kind in enumerate(kinds)}, value=Job.kind) if kinds else Job.id
    waiting = select(Job).where(Job.status == "queued", Job.kind.in_(kinds))
    return waiting.order_by(Job.urgency.desc(), rank, Job.id).limit(1)


def claim(session: Session, kinds: Sequence[str]) -> Job | None:
    if job := session.scalar(next_waiting(kinds)):
        take(job)
    return job


def take(job: Job) -> None:
    job.status, job.progress, job.turn = "running", 0.0, job.turn + 1


def update_running(job: Job, **columns: Any) -> Update:
    """Sets the columns of a job that was taken, unless it has been cancelled, or taken again, since."""
    return update(Job).filter_by(id=job.id, turn=job.turn, status="running").values(**columns)


def requeue(session: Session, which: ColumnElement[bool]) -> None:
    """Have those of the running jobs start over."""
    session.execute(update(Job).where(which, Job.status == "running").values(status="queued", progress=0.0))


def fail(session: Session, which: ColumnElement[bool], error: str) -> bool:
    """Fail those of the jobs that are not over. Returns whether there was one."""
    failed = update(Job).where(which, Job.status.in_(ACTIVE)).values(status="failed", error=error).returning(Job.id)
    return bool(session.scalars(failed).all())


def resume_after_crash(session: Session, which: ColumnElement[bool]) -> None:
    """Have those of the running jobs start over, but for one that seems to be what brings the crashes about."""
    running = which & (Job.status == "running")
    session.execute(update(Job).where(running).values(crashes=Job.crashes + 1))
    fail(session, running & (Job.crashes >= MOST_CRASHES), f"The server crashed {MOST_CRASHES} times while it ran")
    requeue(session, which)


def cancel(job: Job) -> None:
    """Stop a job that is not over, and take it off the list. Its worker notices at its next report."""
    if job.status in ACTIVE:
        job.status = "cancelled"
    job.dismissed = True


def retry(job: Job) -> None:
    if job.status == "failed":
        job.status, job.progress, job.dismissed = "queued", 0.0, False
        job.error, job.result, job.crashes = None, None, 0


def needed_uploads(session: Session) -> set[str]:
    """The uploads that a job is yet to read, or may be retried on."""
    reading = Job.kind.in_(("import", "relink", "labels"))
    unfinished = select(Job.settings).where(Job.status.in_((*ACTIVE, "failed")), reading)
    return {settings["upload"] for settings in session.scalars(unfinished.where(~Job.dismissed))}


def noteworthy(session: Session, clip: ClipRow | None = None) -> Sequence[Job]:
    """What a user wants to see: jobs under way, and failures and exports until they are dismissed."""
    return (session.scalars(_NOTEWORTHY_OF_CLIP, {"clip": clip.id}) if clip else session.scalars(_NOTEWORTHY)).all()


def holding_out(session: Session, clip_id: int | None) -> Job | None:
    """The scoring that is under way for a clip, or for the project."""
    return session.scalar(
        select(Job).where(Job.kind == "score", Job.status.in_(ACTIVE), Job.clip_id == clip_id).limit(1)
    )


def enqueue_report(session: Session) -> Job:
    """It is in nobody's list of jobs. A result can take megabytes, so the earlier ones are dropped."""
    session.execute(
        delete(Job).where(
            Job.kind == "report", Job.status.not_in(ACTIVE), Job.created_at < time.time() - _REPORT_KEPT_SECONDS
        )
    )
    job = enqueue(session, "report", "Scoring the project", {})
    job.dismissed = True
    return job


def enqueue_tracking(
    session: Session, clip: ClipRow, people: Sequence[Person], method: str | None = None, **how: object
) -> Job:
    """With `frames` (first and last) and a `start` among them, one person is tracked on those frames alone."""
    settings = {"people": [person.id for person in people], "method": method, **how}
    return enqueue(session, "track", f"Tracking {clip.name}", settings, clip)


def enqueue_correction(
    session: Session, clip: ClipRow, people: Sequence[Person], mode: str = "double", together: bool = True
) -> Job:
    settings = {"people": [person.id for person in people], "mode": mode, "together": together}
    return enqueue(session, "correct", f"Correcting {clip.name}", settings, clip)


def restart(session: Session, clip: ClipRow, kinds: Collection[str]) -> None:
    """Have the clip's running jobs of those kinds start over, as what they set out from has changed."""
    requeue(session, (Job.clip_id == clip.id) & Job.kind.in_(kinds))


def cancel_all(session: Session, clip: ClipRow, kinds: Collection[str]) -> None:
    for job in noteworthy(session, clip):
        if job.kind in kinds:
            cancel(job)


def cancel_work_on(session: Session, person: Person) -> None:
    """Cancel the tracking and correction of this person alone, which a new track makes pointless."""
    for job in session.scalars(select(Job).where(Job.clip_id == person.clip_id, Job.status.in_(ACTIVE))):
        if job.settings.get("people") == [person.id]:
            cancel(job)
