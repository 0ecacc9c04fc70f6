"""What the views share, and the loaders, which answer 404 and keep a labeller to their own clips."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from apiflask import abort
from flask import current_app, has_request_context
from sqlalchemy import ColumnElement, bindparam, select
from sqlalchemy.orm import Session

from webapp.jobs import LANES
from webapp.pauses import release_memory
from webapp.store import jobs
from webapp.store.project import Project
from webapp.store.tables import ClipRow, Job
from webapp.store.team_tables import Assignment, User
from webapp.store.team_work import clips_of
from webapp.store.watching import Watch, unfilled, versions
from webapp.team.callers import caller, local_name, require
from webapp.team.exposure import Exposure

if TYPE_CHECKING:
    from posecore.video import ClipCache, StoredClip
    from webapp.actions.review import KnownSlips
    from webapp.team.throttle import Throttle

_LARGEST_ID = 2**31 - 1
_LABELLERS_JOBS = ("find", "track", "correct", "propagate", "score")
# Nearly every request runs this, and building a statement takes longer than running it.
_CLIP = select(ClipRow, Assignment.user_id).outerjoin(Assignment).where(ClipRow.id == bindparam("clip"))


@dataclass
class Services:
    project: Project
    wake: Callable[..., None]
    """`wake(lane, *note)` tells a lane's worker that there is work."""
    exposure: Exposure
    slips: "KnownSlips" = field(default_factory=dict)
    _videos: "ClipCache | None" = None
    _watched: bool = False
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def video(self, clip: ClipRow) -> "StoredClip":
        with self._lock:
            if self._videos is None:
                from posecore.video import ClipCache  # the decoders are slow to load, and the first page needs none

                self._videos = ClipCache()
            videos, self._watched = self._videos, True
        return videos.get(self.project.media(clip.media))

    def rest(self) -> None:
        """Let go of the open videos and their frames, if none was asked for since the last call."""
        with self._lock:
            idle, self._watched = self._videos is not None and not self._watched, False
            if idle:
                self._videos = None  # each closes when its last reader lets go
        if idle:
            release_memory()

    def close_videos(self, clips: Sequence[ClipRow]) -> None:
        """A file that is deleted while open keeps its room on the disk."""
        if (videos := self._videos) is not None:
            for clip in clips:
                videos.forget(self.project.media(clip.media))

    @cached_property
    def version_watch(self) -> Watch:
        return Watch(self.project, versions)

    @cached_property
    def fill_watch(self) -> Watch:
        return Watch(self.project, unfilled)

    @cached_property
    def throttle(self) -> "Throttle":
        from webapp.team.throttle import Throttle  # slow to load, and only a login needs it

        return Throttle()

    def start(self, job: Job) -> None:
        """Call once the job is committed."""
        self.wake(next(lane for lane, kinds in LANES.items() if job.kind in kinds))


def services() -> Services:
    found: Services = current_app.extensions["posemend"]
    return found


def author() -> str:
    """Who is labelling: the account, or else whoever runs the server or the command."""
    return caller().name if has_request_context() else local_name()


def listed_clips() -> ColumnElement[bool]:
    """Which clips the caller's lists hold. A labeller's are their own; others see a blind pass only in the bin."""
    if (only := caller().limited_by("reviewer")) is None:
        return ClipRow.blind_pass_of.is_(None) | ClipRow.deleted
    return ClipRow.id.in_(clips_of(only)) & ~ClipRow.deleted


def visible_jobs(session: Session, clip: ClipRow | None = None) -> Sequence[Job]:
    """The noteworthy jobs of a clip or the project. A labeller sees those that they could have started."""
    found = jobs.noteworthy(session, clip)
    if not found or (only := caller().limited_by("reviewer")) is None:
        return found
    own = set(session.scalars(clips_of(only)))
    return [job for job in found if job.clip_id in own and job.kind in _LABELLERS_JOBS]


def load_clip(session: Session, clip_id: int, *, even_deleted: bool = False) -> ClipRow:
    clip, assignee = session.execute(_CLIP, {"clip": min(clip_id, _LARGEST_ID)}).first() or (None, None)
    if clip is None or (clip.deleted and not even_deleted):
        abort(404, f"There is no clip {clip_id}")
    if (only := caller().limited_by("reviewer")) and assignee != only:
        abort(403, f"Clip {clip_id} is not assigned to you")
    return clip


def load_job(session: Session, job_id: int) -> Job:
    job = session.get(Job, min(job_id, _LARGEST_ID)) or abort(404, f"There is no job {job_id}")
    if job.clip_id is None or job.kind not in _LABELLERS_JOBS:
        require("reviewer")
    else:
        load_clip(session, job.clip_id, even_deleted=True)
    return job


def load_user(session: Session, user_id: int) -> User:
    return session.get(User, min(user_id, _LARGEST_ID)) or abort(404, f"There is no user {user_id}")
