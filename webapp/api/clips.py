"""The project, its skeletons, and the state of a clip."""

from typing import Any

from apiflask import APIBlueprint
from flask import request
from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from webapp.api.shapes import clip_shape, edit_shape, job_shape, skeleton_shape
from webapp.api.team import assigned_clips, team_state
from webapp.context import author, listed_clips, load_clip, services, visible_jobs
from webapp.store import log, ranges
from webapp.store.clips import people_of
from webapp.store.inputs import Number
from webapp.store.listing import last_edited, list_clips
from webapp.store.models import detectable
from webapp.store.runs import LAYERS, runs_of
from webapp.store.skeleton_editing import Definition, save_skeleton
from webapp.store.skeletons import all_skeletons
from webapp.store.tables import BLOCK, ClipRow, Person, Summary
from webapp.store.team_work import clips_of
from webapp.store.values import AWAY
from webapp.team.callers import caller
from webapp.team.roles import allow
from webapp.turnstile import standing_aside

_LONGEST_WAIT = 0.5

blueprint = APIBlueprint("clips", __name__)


class Since(BaseModel):
    since: Number = 0
    wait: bool = Field(False, description="Wait up to half a second for a newer version.")


class Shown(BaseModel):
    limit: int | None = Field(None, ge=0, le=10_000, description="The newest so many. Without it, all, oldest first.")
    search: str = Field("", max_length=255, description="With `limit`: words that the name must hold.")
    bin: bool = Field(False, description="With `limit`: the clips in the bin, and not the others.")


@blueprint.get("/project")
@allow("labeller")
@blueprint.input(Shown, location="query", arg_name="query")
def project(query: Shown) -> dict[str, Any]:
    """The clips, the skeletons to choose from, and the jobs worth showing."""
    with services().project.read() as session:
        page = list_clips(session, listed_clips(), query.limit or 0, query.search, query.bin)
        everything = select(ClipRow).where(listed_clips()).order_by(ClipRow.id)
        clips = session.scalars(everything).all() if query.limit is None else page.clips
        latest = last_edited(session, listed_clips() if (own := caller().id) is None else ClipRow.id.in_(clips_of(own)))
        return {
            "name": services().project.folder.name,
            "clips": assigned_clips(session, clips),
            "counts": {"kept": page.kept, "binned": page.binned, "found": page.found},
            "latest": latest and {"id": latest.id, "name": latest.name},
            "skeletons": [skeleton_shape(row) for row in all_skeletons(session).values()],
            "jobs": [job_shape(job) for job in visible_jobs(session)],
        }


@blueprint.post("/skeletons")
@allow("admin")
@blueprint.input(Definition, arg_name="body")
def define_skeleton(body: Definition) -> dict[str, Any]:
    """Define a skeleton, or change one for all the clips that use it."""
    with services().project.write() as session:
        return skeleton_shape(save_skeleton(session, body))


@blueprint.get("/clips/<int:clip_id>")
@allow("labeller")
@blueprint.input(Since, location="query", arg_name="query")
def clip_state(clip_id: int, query: Since) -> dict[str, Any]:
    """A clip with its people and jobs, and the summaries of the blocks that changed after version `since`."""
    if query.wait:
        _await_change(clip_id, query.since)
    with services().project.read() as session:
        clip = load_clip(session, clip_id, even_deleted=True)
        undo, redo = log.stack_tops(session, clip, author())
        return clip_shape(clip) | {
            "version": clip.version,
            "block": BLOCK,
            "revision": log.latest_revision(session, clip),
            "body": skeleton_shape(clip.skeleton),
            "detectable": detectable(session, clip),
            "people": [_person(session, person, query.since) for person in people_of(session, clip)],
            "jobs": [job_shape(job) for job in visible_jobs(session, clip)],
            **team_state(session, clip),
            "undo": undo and edit_shape(undo),
            "redo": redo and edit_shape(redo),
        }


def _await_change(clip_id: int, version: int) -> None:
    with services().project.read() as session:
        clip = load_clip(session, clip_id, even_deleted=True)
    if clip.version == version:
        with standing_aside(request.environ):
            services().watch.await_change(clip.id, version, _LONGEST_WAIT)


def _person(session: Session, person: Person, since: int) -> dict[str, Any]:
    changed = select(Summary.block, Summary.version, Summary.marks, Summary.doubts).where(
        Summary.person_id == person.id, Summary.version > since
    )
    return {
        "id": person.id,
        "number": person.number,
        "away": person.hidden.get(AWAY, []),
        "stale": ranges.union(person.stale, person.edited),
        "propagating": person.stale_since is not None,
        "neighbours_pending": person.stale_since is not None and bool(person.edited),
        "layers": {
            layer: {"run": run.id, "settings": run.settings, "from_labels": bool(run.made_from.get("labels"))}
            for layer, run in runs_of(session, person).items()
            if layer in LAYERS
        },
        "summaries": [row._asdict() for row in session.execute(changed)],
    }
