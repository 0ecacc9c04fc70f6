"""A large project's scores, with progress, and without slowing the server."""

from typing import Any

from posecore.progress import Progress
from webapp.actions.scoring import score_clips
from webapp.store import jobs
from webapp.store.clips import all_clips
from webapp.store.project import Project
from webapp.store.tables import Job


def run_report(project: Project, job: Job, progress: Progress) -> dict[str, Any]:
    with project.read() as session:
        scores = score_clips(session, all_clips(session), progress)
        return scores.as_dict() | {"job": (holding_out := jobs.holding_out(session, None)) and holding_out.shown}
