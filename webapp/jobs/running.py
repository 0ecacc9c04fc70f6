"""Running a job: progress, cancelling, and failures that a user can read."""

import logging
import time
from collections.abc import Sequence
from importlib import import_module

from posecore.errors import InputError
from posecore.progress import Progress
from webapp.store import jobs
from webapp.store.project import Project
from webapp.store.tables import Job

# Each is `function(project, job, progress) -> result or None`. A worker imports only those that it gets to run.
_TASKS = {
    "import": "importing.run_import",
    "export": "exporting.run_export",
    "find": "tracking.run_find",
    "track": "tracking.run_track",
    "correct": "tracking.run_correct",
    "propagate": "live.run_propagate",
    "score": "holding_out.run_score",
    "download": "learning.run_download",
    "learn": "learning.run_learn",
}
_REPORT_SECONDS = 0.25
_log = logging.getLogger(__name__)


class _Cancelled(Exception):
    pass


def run_waiting(project: Project, kinds: Sequence[str]) -> None:
    """Run jobs of those kinds until none is waiting."""
    while True:
        with project.write() as session:
            job = jobs.claim(session, kinds)
        if job is None:
            return
        module, _, function = _TASKS[job.kind].partition(".")
        try:
            task = getattr(import_module(f"webapp.jobs.{module}"), function)
            outcome = {"status": "done", "progress": 1.0, "result": task(project, job, _reporter(project, job))}
        except _Cancelled:
            continue
        except Exception as error:
            outcome = {"status": "failed", "error": explain(error)}
        with project.write() as session:
            jobs.update_running(session, job.id, **outcome)


def explain(error: Exception) -> str:
    """One line for the user. A fault of ours also goes to the server's log in full."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    _log.error("Background work failed", exc_info=error)
    return f"{type(error).__name__}: {error}".splitlines()[0]


def share(progress: Progress, index: int, parts: int) -> Progress:
    """The progress of one of several equal parts of some work."""
    return lambda done, total: progress(index * total + done, parts * total)


def _reporter(project: Project, job: Job) -> Progress:
    due = 0.0

    def report(done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() < due and done < total:
            return
        with project.write() as session:
            running = jobs.update_running(session, job.id, progress=min(done / max(total, 1), 1.0))
        if not running:
            raise _Cancelled
        due = time.monotonic() + _REPORT_SECONDS

    return report
