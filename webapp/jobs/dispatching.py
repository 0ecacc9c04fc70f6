"""Running the project's jobs on a Dask cluster. The queue stays in the database, and each task is one row of it."""

import socket
import threading
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import URL

from posecore.errors import InputError
from webapp.failures import Complaint, explain
from webapp.jobs import CHECK_SECONDS, CLUSTER_KINDS
from webapp.jobs.cluster import Cluster, failure_of
from webapp.jobs.running import run_job
from webapp.store import jobs
from webapp.store.project import Project
from webapp.store.tables import Job

if TYPE_CHECKING:
    from distributed import Future


class Dispatcher:
    """Keeps as many jobs on the cluster as it has threads. A clip's jobs build on each other, and go one at a time."""

    def __init__(self, project: Project, address: str) -> None:
        self._project, self._address = project, address
        self._sent: dict[Future, Job] = {}
        self._woken, self._stopping = threading.Event(), threading.Event()
        self._cluster: Cluster | None = Cluster(address, self._woken)
        self._thread = threading.Thread(target=self._watch, name="dispatcher", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self._stopping.set()
        self.wake()
        self._thread.join()
        if self._cluster:
            self._cluster.close()

    def _watch(self) -> None:
        complaint = Complaint("Jobs are waiting")
        while not self._stopping.is_set():
            self._woken.clear()
            try:
                self._tend()
                complaint.withdraw()
            except Exception as error:
                complaint.make(error)
            self._woken.wait(CHECK_SECONDS)

    def _tend(self) -> None:
        for future in [future for future in self._sent if future.done() or not self._cluster]:
            self._settle(future)
        cluster = self._cluster = self._cluster or Cluster(self._address, self._woken)
        try:
            threads = cluster.threads()
        except InputError:
            self._cluster = None
            cluster.close()
            raise
        # With no worker one task is still sent, which tells a cluster that grows on demand to start one.
        while len(self._sent) < max(threads, 1) and (job := self._next_job()):
            task = partial(run_sent_job, self._project.folder, self._project.url, socket.gethostname(), job.id)
            self._sent[cluster.submit(job.kind, task)] = job

    def _next_job(self) -> Job | None:
        sent = self._sent.values()
        busy = [job.clip_id for job in sent if job.clip_id]
        free = Job.id.not_in([job.id for job in sent]) & (Job.clip_id.is_(None) | Job.clip_id.not_in(busy))
        with self._project.read() as session:
            return session.scalar(jobs.next_waiting(CLUSTER_KINDS).where(free))

    def _settle(self, future: "Future") -> None:
        own = Job.id == self._sent[future].id
        if future.status not in ("finished", "error"):  # the scheduler is gone, or was restarted
            with self._project.write() as session:
                jobs.resume_after_crash(session, own)
        elif failure := failure_of(future):
            with self._project.write() as session:
                jobs.fail(session, own, failure)
        del self._sent[future]


def run_sent_job(folder: Path, url: URL | None, server: str, job_id: int) -> str | None:
    """On a worker. Returns why the job could not be begun, if so: the job's own outcome goes to its row."""
    here = socket.gethostname()
    if url is None and here != server:
        return f"The worker on {here} cannot share an SQLite file with the server; move the project to PostgreSQL"
    try:
        with Project(folder, database=url) as project:
            with project.write() as session:
                job = session.get(Job, job_id)
                if job is None or job.status not in jobs.ACTIVE:  # one that is running has lost its worker
                    return None
                jobs.take(job)
            run_job(project, job)
    except Exception as error:
        return f"On the worker {here}: {explain(error)}"
    return None
