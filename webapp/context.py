"""What the views share, and the loaders that answer 404."""

import getpass
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from apiflask import abort
from flask import current_app
from sqlalchemy.orm import Session

from webapp.jobs import LANES
from webapp.store.project import Project
from webapp.store.tables import ClipRow, Job

if TYPE_CHECKING:
    from posecore.video import ClipCache, StoredClip
    from webapp.review import KnownSlips

_LARGEST_ID = 2**63 - 1


@dataclass
class Services:
    project: Project
    wake: Callable[..., None]
    """`wake(lane, *note)` tells a lane's worker that there is work."""
    slips: "KnownSlips" = field(default_factory=dict)
    _videos: "ClipCache | None" = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def video(self, clip: ClipRow) -> "StoredClip":
        with self._lock:
            if self._videos is None:
                from posecore.video import ClipCache  # the decoders are slow to load, and the first page needs none

                self._videos = ClipCache()
        return self._videos.get(self.project.media(clip.media))

    def start(self, job: Job) -> None:
        """Call once the job is committed."""
        self.wake(next(lane for lane, kinds in LANES.items() if job.kind in kinds))


def services() -> Services:
    found: Services = current_app.extensions["posemend"]
    return found


def author() -> str:
    """Who is labelling: with no accounts, whoever runs the server."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "local"


def load_clip(session: Session, clip_id: int, *, even_deleted: bool = False) -> ClipRow:
    clip = session.get(ClipRow, min(clip_id, _LARGEST_ID))
    if clip is None or (clip.deleted and not even_deleted):
        abort(404, f"There is no clip {clip_id}")
    return clip


def load_job(session: Session, job_id: int) -> Job:
    return session.get(Job, min(job_id, _LARGEST_ID)) or abort(404, f"There is no job {job_id}")
