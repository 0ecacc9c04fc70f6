"""Waiting for a clip to change. Workers change them from other processes, so the database has to be asked."""

import threading
import time
from contextlib import suppress

from sqlalchemy import bindparam, select
from sqlalchemy.exc import OperationalError

from webapp.store.project import Project
from webapp.store.tables import ClipRow

_LOOK_SECONDS = 0.008
_VERSIONS = select(ClipRow.id, ClipRow.version).where(ClipRow.id.in_(bindparam("clips", expanding=True)))


class Watch:
    """One thread asks for all who wait, so that twenty pages cost no more than one."""

    def __init__(self, project: Project) -> None:
        self._project, self._lock = project, threading.Lock()
        self._waiting: dict[threading.Event, tuple[int, int]] = {}
        self._looking = False

    def await_change(self, clip_id: int, version: int, seconds: float) -> None:
        changed = threading.Event()
        with self._lock:
            self._waiting[changed] = clip_id, version
            if not self._looking:
                threading.Thread(target=self._look, name="watch", daemon=True).start()
                self._looking = True
        changed.wait(seconds)
        with self._lock:
            del self._waiting[changed]

    def _look(self) -> None:
        while waiting := self._still_waiting():
            with suppress(OperationalError), self._project.engine.connect() as connection:  # the requests report it
                now = dict(connection.execute(_VERSIONS, {"clips": [clip for clip, _ in waiting.values()]}).all())
                for changed, (clip_id, version) in waiting.items():
                    if now.get(clip_id) != version:
                        changed.set()
            time.sleep(_LOOK_SECONDS * min(len(waiting), 4))  # in a crowd, the worker is slower to answer anyway

    def _still_waiting(self) -> dict[threading.Event, tuple[int, int]]:
        with self._lock:
            self._looking = bool(self._waiting)
            return dict(self._waiting)
