"""How good each layer is, for a clip or the project: the report, its downloads and its page."""

import io
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from apiflask import APIBlueprint, abort
from flask import Response, render_template, send_file
from pydantic import BaseModel, Field, TypeAdapter
from sqlalchemy.orm import Session

from posecore.errors import InputError
from webapp.api.jobs import Answer, started
from webapp.context import load_clip, services
from webapp.store import jobs
from webapp.store.clips import all_clips
from webapp.store.inputs import Number
from webapp.store.tables import ClipRow, Job
from webapp.team.callers import require
from webapp.team.roles import allow

if TYPE_CHECKING:
    from webapp.actions.scoring import ProjectScores

blueprint = APIBlueprint("scores", __name__)
page = APIBlueprint("score_page", __name__, enable_openapi=False)


class Scope(BaseModel):
    clip: Number | None = None

    def one_clip(self, session: Session) -> ClipRow | None:
        """None for the whole project, which a labeller may not see."""
        if self.clip is not None:
            return load_clip(session, self.clip)
        require("reviewer")
        return None

    def clips(self, session: Session) -> Sequence[ClipRow]:
        return [clip] if (clip := self.one_clip(session)) else all_clips(session)


class Download(Scope):
    job: Number | None = Field(None, description="A report job, whose result is used for as long as it is kept.")


def _scores(scope: Scope) -> "ProjectScores":
    from webapp.actions.scoring import score_clips  # the first page needs none of the metrics

    with services().project.read() as session:
        return score_clips(session, scope.clips(session))


@page.get("/scores")
@allow("labeller")
@page.input(Scope, location="query", arg_name="query")
def report_page(query: Scope) -> str:
    with services().project.read() as session:
        return render_template("scores.html", clip=query.one_clip(session))


@blueprint.get("/scores")
@allow("labeller")
@blueprint.input(Scope, location="query", arg_name="query")
def report(query: Scope) -> dict[str, Any]:
    """Each layer's scores, for a clip or the project. `job` is the holding out that is under way for it, if any."""
    with services().project.read() as session:  # first, so that a job which ends meanwhile is not missed
        job = jobs.holding_out(session, query.clip)
    return _scores(query).as_dict() | {"job": job and job.shown}


@blueprint.post("/scores/report")
@allow("reviewer")
def report_as_job() -> Answer:
    """The project's report as a job, which shows progress. Its `result` is what `GET /scores` answers."""
    with services().project.write() as session:
        job = jobs.enqueue_report(session)
    return started(job)


@blueprint.post("/scores")
@allow("labeller")
@blueprint.input(Scope, arg_name="body")
def hold_out(body: Scope) -> Answer:
    """Start the job that scores the layers which are `waiting`, by holding each keyframe out in turn."""
    from webapp.actions.scoring import to_hold_out

    with services().project.read() as session:
        people = to_hold_out(session, body.clips(session))
    if not people:
        raise InputError("No layer is waiting to be scored")
    with services().project.write() as session:
        clip = body.one_clip(session)
        job = jobs.enqueue(
            session, "score", f"Scoring {clip.name if clip else 'the project'}", {"people": people}, clip
        )
    return started(job)


@blueprint.get("/scores/<name>")
@allow("labeller")
@blueprint.input(Download, location="query", arg_name="query")
def download(name: str, query: Download) -> Response:
    """A table or plot of the report, such as `summary.csv`, `report.json`, `ap.svg` or `pcp.png`."""
    from posecore.metrics import REPORT_FILES, Report, report_file

    if name not in REPORT_FILES:
        abort(404, f"A report has only these files: {', '.join(REPORT_FILES)}")
    with services().project.read() as session:
        job = session.get(Job, query.job) if query.job and query.one_clip(session) is None else None
        result = job.result if job and job.kind == "report" else None
    found = TypeAdapter(Report).validate_python(result) if result else _scores(query).report
    if found.message:
        raise InputError(found.message)
    return send_file(io.BytesIO(report_file(found, name)), as_attachment=True, download_name=name)
