"""Starts a lane's worker when there is work for it, and cleans up after one that dies."""

import os
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import select, true

from webapp.failures import Complaint
from webapp.jobs import AT_HAND, CHECK_SECONDS, CLUSTER_KINDS, DATABASE_VARIABLE, LANES
from webapp.store import jobs
from webapp.store.layers import DUE, pause_propagation
from webapp.store.long_edits import take_back_unfinished
from webapp.store.project import Project
from webapp.store.tables import Job, Person

if TYPE_CHECKING:
    from webapp.jobs.dispatching import Dispatcher

_MOST_FALSE_STARTS = 3
_EXIT_SECONDS = 5
_ABANDONED_SECONDS = 60
"""An import that has not gone on for so long was killed, or met a full disk."""


class Supervisor:
    """A worker reads its standard input: a line means "look for work", and its end that the server is gone."""

    def __init__(self, project: Project, scheduler: str | None = None) -> None:
        """With the address of a Dask `scheduler`, the jobs that can run elsewhere go there."""
        self._project = project
        self._lanes, self._workers = dict(LANES), dict[str, subprocess.Popen[bytes]]()
        self._false_starts = Counter[str]()
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="supervisor", daemon=True)
        self._dispatcher: Dispatcher | None = None
        if scheduler:
            from webapp.jobs import dispatching

            self._dispatcher = dispatching.Dispatcher(project, scheduler)
            for lane, kinds in LANES.items():
                if kinds:
                    self._lanes[lane] = tuple(kind for kind in kinds if kind not in CLUSTER_KINDS)

    def start(self) -> None:
        with self._project.write() as session:
            jobs.resume_after_crash(session, true())
        self._watcher.start()
        if self._dispatcher:
            self._dispatcher.start()

    def stop(self) -> None:
        self._stopping.set()
        self._watcher.join()
        if self._dispatcher:
            self._dispatcher.stop()
        with self._lock:
            for worker in self._workers.values():
                try:
                    worker.communicate(timeout=_EXIT_SECONDS)
                except subprocess.TimeoutExpired:
                    worker.kill()
                    worker.wait()
        with self._project.write() as session:
            jobs.requeue(session, true())

    def wake(self, lane: str, *note: int) -> None:
        """It neither waits nor fails, as a request calls it after its commit."""
        if self._dispatcher and lane not in AT_HAND:
            self._dispatcher.wake()  # the watcher starts a worker here, should the job need one
            return
        with suppress(OSError):  # the watcher tries again, and reports it
            self._nudge(lane, *note)

    def _nudge(self, lane: str, *note: int) -> None:
        with self._lock:
            if self._stopping.is_set():
                return
            if lane in self._workers and self._workers[lane].poll() == 0:  # it had been idle
                self._workers.pop(lane).communicate()
            if lane not in self._workers:
                self._workers[lane] = self._new_worker(lane)
            if pipe := self._workers[lane].stdin:
                with suppress(OSError):  # it has died, which the watcher will see
                    pipe.write(f"{' '.join(map(str, note))}\n".encode())

    def _new_worker(self, lane: str) -> subprocess.Popen[bytes]:
        url = self._project.url
        worker = subprocess.Popen(
            [sys.executable, "-m", "webapp.jobs.worker", str(self._project.folder), lane, *self._lanes[lane]],
            stdin=subprocess.PIPE,
            bufsize=0,
            cwd=Path(__file__).resolve().parents[2],  # so that no file in the user's folder stands in for a module
            env=os.environ | {DATABASE_VARIABLE: url.render_as_string(hide_password=False) if url else ""},
        )
        if worker.stdin and os.name == "posix":
            os.set_blocking(worker.stdin.fileno(), False)  # or one that hangs would hold up every edit
        return worker

    def _watch(self) -> None:
        complaint, due = Complaint("Could not check on the background work"), time.monotonic() + _ABANDONED_SECONDS
        while not self._stopping.is_set():
            try:
                self._bury_the_dead()
                for lane in self._lanes_with_work():
                    self._nudge(lane)
                if time.monotonic() > due:
                    due = time.monotonic() + _ABANDONED_SECONDS
                    take_back_unfinished(self._project, idle_seconds=_ABANDONED_SECONDS)
                complaint.withdraw()
            except Exception as error:
                complaint.make(error)
            self._stopping.wait(CHECK_SECONDS)

    def _lanes_with_work(self) -> list[str]:
        with self._project.read() as session:
            waiting = set(session.scalars(select(Job.kind).filter_by(status="queued").distinct()))
            stale = session.scalar(select(Person.id).where(DUE).limit(1))
        return [lane for lane, kinds in self._lanes.items() if waiting & set(kinds) or (lane == "live" and stale)]

    def _bury_the_dead(self) -> None:
        for lane, worker in list(self._workers.items()):
            if worker.poll() in (None, 0):
                continue
            error = f"Its worker stopped unexpectedly (exit status {worker.returncode}), perhaps for lack of memory"
            own = Job.kind.in_(self._lanes[lane])
            with self._project.write() as session:
                if lane == "live":
                    for person in session.scalars(select(Person).where(DUE)).all():
                        pause_propagation(session, person, error)
                elif jobs.fail(session, own & (Job.status == "running"), error):
                    del self._false_starts[lane]
                elif session.scalar(jobs.next_waiting(self._lanes[lane])):
                    self._false_starts[lane] += 1
                    if self._false_starts[lane] >= _MOST_FALSE_STARTS:  # or it would be started every second, for ever
                        jobs.fail(session, own, "Its worker stops before it can begin; the server's log says why")
                        del self._false_starts[lane]
            with self._lock:
                self._workers.pop(lane).communicate()
