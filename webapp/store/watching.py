"""Waiting for a clip to change. Workers change them from other processes, so the database has to be asked."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from sqlalchemy import Connection, Integer, bindparam, select
from sqlalchemy.exc import OperationalError

from webapp.store.layers import DUE
from webapp.store.project import Project
from webapp.store.tables import ClipRow, Person

_LOOK_SECONDS = 0.008
_CLIPS = bindparam("clips", expanding=True, type_=Integer)
_VERSIONS = select(ClipRow.id, ClipRow.version).where(ClipRow.id.in_(_CLIPS))
_EDITED = select(Person.clip_id, Person.edited).where(Person.clip_id.in_(_CLIPS), DUE)


def versions(connection: Connection, clips: list[int]) -> dict[int, int]:
    return dict(connection.execute(_VERSIONS, {"clips": clips}).all())


def unfilled(connection: Connection, clips: list[int]) -> dict[int, int]:
    """True for the clips in which the frames beside an edit are yet to be propagated."""
    return {clip: True for clip, edited in connection.execute(_EDITED, {"clips": clips}) if edited}


class Watch:
    """One thread asks for all who wait, so that twenty pages cost no more than one."""

    def __init__(self, project: Project, read: Callable[[Connection, list[int]], dict[int, int]]) -> None:
        """`read` gives the value that is watched, by clip."""
        self._project, self._read, self._lock = project, read, threading.Lock()
        self._waiting: dict[threading.Event, tuple[int, int]] = {}
        self._looking = False

    def await_change(self, clip_id: int, value: int, seconds: float) -> None:
        changed = threading.Event()
        with self._lock:
            self._waiting[changed] = clip_id, value
            if not self._looking:
                threading.Thread(target=self._look, name="watch", daemon=True).start()
                self._looking = True
        changed.wait(seconds)
        with self._lock:
            del self._waiting[changed]

    def _look(self) -> None:
        while waiting := self._still_waiting():
            with suppress(OperationalError), self._project.engine.connect() as connection:  # the requests report it
                now = self._read(connection, [clip for clip, _ in waiting.values()])
                for changed, (clip_id, value) in waiting.items():
                    if now.get(clip_id) != value:
                        changed.set()
            time.sleep(_LOOK_SECONDS * min(len(waiting), 4))  # in a crowd, the worker is slower to answer anyway

    def _still_waiting(self) -> dict[threading.Event, tuple[int, int]]:
        with self._lock:
            self._looking = bool(self._waiting)
            return dict(self._waiting)
