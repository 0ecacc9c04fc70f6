"""The queue of long work."""

from collections.abc import Collection, Sequence
from enum import IntEnum
from typing import Any

from sqlalchemy import case, select, update
from sqlalchemy.orm import Session

from webapp.store.tables import ClipRow, Job, Person

ACTIVE = ("queued", "running")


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
    """Put a job ahead of less urgent ones. For one that is awaited, the running job stops, to start over later."""
    job.urgency = max(job.urgency, urgency)
    if urgency == Urgency.AWAITED:
        in_the_way = Job.kind.in_(("track", "correct", "score")) & (Job.urgency < urgency)
        session.execute(update(Job).filter_by(status="running").where(in_the_way).values(status="queued", progress=0.0))
    return job


def claim(session: Session, kinds: Sequence[str]) -> Job | None:
    """Take the most urgent waiting job; among those, the oldest of the first of `kinds` that has one."""
    rank = case({kind: place for place, kind in enumerate(kinds)}, value=Job.kind)
    waiting = select(Job).where(Job.status == "queued", Job.kind.in_(kinds))
    if job := session.scalar(waiting.order_by(Job.urgency.desc(), rank, Job.id).limit(1)):
        job.status = "running"
    return job


def update_running(session: Session, job_id: int, **columns: Any) -> bool:
    """Set a job's columns; False if it is no longer running, as after a cancel."""
    changed = update(Job).filter_by(id=job_id, status="running").values(**columns).returning(Job.id)
    return session.scalar(changed) is not None


def release_running(session: Session, kinds: Collection[str], **columns: Any) -> None:
    """Settle the jobs whose worker is gone."""
    session.execute(update(Job).where(Job.status == "running", Job.kind.in_(kinds)).values(**columns))


def cancel(job: Job) -> None:
    """Stop a job that is not over, and take it off the list. Its worker notices at its next report."""
    if job.status in ACTIVE:
        job.status = "cancelled"
    job.dismissed = True


def retry(job: Job) -> None:
    if job.status == "failed":
        job.status, job.progress, job.error, job.dismissed = "queued", 0.0, None, False


def noteworthy(session: Session, clip: ClipRow | None = None) -> Sequence[Job]:
    """What a user wants to see: jobs under way, and failures and exports until they are dismissed."""
    shown = Job.status.in_((*ACTIVE, "failed")) | ((Job.status == "done") & (Job.kind == "export"))
    jobs = select(Job).where(shown, ~Job.dismissed).order_by(Job.id)
    return session.scalars(jobs if clip is None else jobs.filter_by(clip_id=clip.id)).all()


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
    running = update(Job).filter_by(clip_id=clip.id, status="running").where(Job.kind.in_(kinds))
    session.execute(running.values(status="queued", progress=0.0))


def cancel_work_on(session: Session, person: Person) -> None:
    """Cancel the tracking and correction of this person alone, which a new track makes pointless."""
    for job in session.scalars(select(Job).where(Job.clip_id == person.clip_id, Job.status.in_(ACTIVE))):
        if job.settings.get("people") == [person.id]:
            cancel(job)
