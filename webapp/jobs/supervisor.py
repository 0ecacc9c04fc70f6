"""Starts a lane's worker when there is work for it, and cleans up after one that dies."""

import logging
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from webapp.jobs import LANES
from webapp.store import jobs
from webapp.store.layers import pause_propagation
from webapp.store.project import Project
from webapp.store.tables import Job, Person

_CHECK_SECONDS = 1.0
_log = logging.getLogger(__name__)


class Supervisor:
    """A worker reads its standard input: a line means "look for work", and its end that the server is gone."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._workers: dict[str, subprocess.Popen[bytes]] = {}
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="supervisor", daemon=True)

    def start(self) -> None:
        with self._project.write() as session:
            for kinds in LANES.values():
                jobs.release_running(session, kinds, status="queued", progress=0.0)
        self._watcher.start()

    def stop(self) -> None:
        self._stopping.set()
        self._watcher.join()
        with self._lock:
            for worker in self._workers.values():
                worker.communicate()

    def wake(self, lane: str, *note: int) -> None:
        with self._lock:
            if self._stopping.is_set():
                return
            if lane not in self._workers:
                # Run beside this package, so that no file in the user's folder stands in for a module.
                self._workers[lane] = subprocess.Popen(
                    [sys.executable, "-m", "webapp.jobs.worker", str(self._project.folder), lane],
                    stdin=subprocess.PIPE,
                    bufsize=0,
                    cwd=Path(__file__).resolve().parents[2],
                )
            if pipe := self._workers[lane].stdin:
                with suppress(OSError):  # it has died, which the watcher will see
                    pipe.write(f"{' '.join(map(str, note))}\n".encode())

    def _watch(self) -> None:
        while not self._stopping.is_set():
            try:
                self._bury_the_dead()
                for lane in self._lanes_with_work():
                    self.wake(lane)
            except (OperationalError, OSError):
                _log.exception("Could not check on the background work")
            self._stopping.wait(_CHECK_SECONDS)

    def _lanes_with_work(self) -> list[str]:
        with self._project.read() as session:
            waiting = set(session.scalars(select(Job.kind).filter_by(status="queued").distinct()))
            stale = session.scalar(select(Person.id).where(Person.stale_since.is_not(None)).limit(1))
        return [lane for lane, kinds in LANES.items() if waiting & set(kinds) or (lane == "live" and stale)]

    def _bury_the_dead(self) -> None:
        for lane, worker in list(self._workers.items()):
            if worker.poll() is None:
                continue
            error = f"Its worker stopped unexpectedly (exit status {worker.returncode}), perhaps for lack of memory"
            with self._project.write() as session:
                jobs.release_running(session, LANES[lane], status="failed", error=error)
                if lane == "live":
                    for person in session.scalars(select(Person).where(Person.stale_since.is_not(None))).all():
                        pause_propagation(session, person, error)
            with self._lock:
                self._workers.pop(lane).communicate()
