"""Running a job: progress, cancelling, and failures that a user can read."""

import time
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from sqlalchemy import select
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from posecore.errors import InputError
from posecore.progress import Progress
from webapp.failures import explain
from webapp.jobs import CHECK_SECONDS
from webapp.store import jobs
from webapp.store.project import Project
from webapp.store.tables import Job

# Each is `function(project, job, progress) -> result or None`. A worker imports only those that it gets to run.
_TASKS = {
    "import": "importing.run_import",
    "relink": "importing.run_relink",
    "preview": "label_files.run_preview",
    "labels": "label_files.run_labels",
    "report": "reporting.run_report",
    "export": "exporting.run_export",
    "purge": "purging.run_purge",
    "find": "tracking.run_find",
    "track": "tracking.run_track",
    "correct": "tracking.run_correct",
    "propagate": "live.run_propagate",
    "score": "holding_out.run_score",
    "download": "learning.run_download",
    "learn": "learning.run_learn",
}
_REPORT_SECONDS = 0.25


class _Cancelled(Exception):
    pass


def run_waiting(project: Project, kinds: Sequence[str]) -> None:
    """Run jobs of those kinds until none is waiting."""
    while True:
        with project.write() as session:
            job = jobs.claim(session, kinds)
        if job is None:
            return
        run_job(project, job)


def run_job(project: Project, job: Job) -> None:
    """Run a job that was just taken. Once another worker has taken it over, this one can write nothing more."""

    def still_ours(session: Session) -> None:
        if session.scalar(select(Job.turn).filter_by(id=job.id)) != job.turn:
            raise _Cancelled

    outcome: dict[str, Any]
    try:
        module, _, function = _TASKS[job.kind].partition(".")
        task = getattr(import_module(f"webapp.jobs.{module}"), function)
        result = task(project.guarded(still_ours), job, _reporter(project, job))
        outcome = {"status": "done", "progress": 1.0, "result": result}
    except _Cancelled:
        return
    except Exception as error:
        outcome = {"status": "failed", "error": explain(error), "result": {"refused": isinstance(error, InputError)}}
    while True:
        try:
            with project.write() as session:
                session.execute(jobs.update_running(job, **outcome))
            return
        except OperationalError:  # giving up on a full disk would leave the job running in name for good
            time.sleep(CHECK_SECONDS)


def _reporter(project: Project, job: Job) -> Progress:
    due = 0.0

    def report(done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() < due and done < total:
            return
        if not project.store.jot(jobs.update_running(job, progress=min(done / max(total, 1), 1.0))):
            raise _Cancelled
        due = time.monotonic() + _REPORT_SECONDS

    return report
