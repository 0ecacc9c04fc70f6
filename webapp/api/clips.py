"""The project, its skeletons, and the state of a clip."""

from typing import Any

from apiflask import APIBlueprint
from flask import request
from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, bindparam, select
from sqlalchemy.orm import Session

from webapp.api.poses import poses_shape
from webapp.api.shapes import clip_shape, skeleton_shape
from webapp.api.team import assigned_clips, team_state
from webapp.context import author, listed_clips, load_clip, services, visible_jobs
from webapp.store import log, ranges
from webapp.store.clips import people_of
from webapp.store.inputs import Limit, Number
from webapp.store.listing import census, find_clips, last_edited, neighbours
from webapp.store.models import detectable
from webapp.store.runs import LAYERS, frames_of, runs_of
from webapp.store.skeleton_editing import Definition, finish_changes, save_skeleton
from webapp.store.skeletons import all_skeletons
from webapp.store.tables import BLOCK, ClipRow, Person, Summary
from webapp.store.team_tables import Assignment
from webapp.store.team_work import clips_of
from webapp.store.values import AWAY
from webapp.store.watching import unfilled
from webapp.team.callers import caller
from webapp.team.roles import allow
from webapp.turnstile import standing_aside

_LONGEST_WAIT = 0.5
_CHANGED = select(Summary.block, Summary.version, Summary.marks, Summary.doubts).where(
    Summary.person_id == bindparam("person"), Summary.version > bindparam("since")
)

blueprint = APIBlueprint("clips", __name__)


class Since(BaseModel):
    since: Number = 0
    wait: bool = Field(False, description="Wait up to half a second for a newer version.")
    filled: bool = Field(False, description="Wait up to half a second for the frames beside the edits to be filled.")
    blocks: str = Field(
        "",
        pattern="^([0-9]{1,9}(,[0-9]{1,9}){0,7})?$",
        description="Up to 8 block numbers, with commas. Those of them that changed come with their `poses`.",
    )
    layers: bool = Field(False, description="With `blocks`: also the tracked and corrected poses.")


class Shown(BaseModel):
    limit: Limit = Field(None, description="The newest so many. Without it, all, oldest first.")
    search: str = Field("", max_length=255, description="With `limit`: words that the name must hold.")
    bin: bool = Field(False, description="With `limit`: the clips in the bin, and not the others.")
    unassigned: bool = Field(False, description="With `limit`: only clips that nobody has.")
    before: Number | None = Field(
        None, description="With `limit`: only clips that are older than the one with this id."
    )

    @property
    def condition(self) -> ColumnElement[bool]:
        which = ClipRow.deleted == self.bin
        if self.unassigned:
            which &= ClipRow.id.not_in(select(Assignment.clip_id))
        return which if self.before is None else which & (ClipRow.id < self.before)


@blueprint.get("/project")
@allow("labeller")
@blueprint.input(Shown, location="query", arg_name="query")
def project(query: Shown) -> dict[str, Any]:
    """The clips, the skeletons to choose from, and the jobs worth showing."""
    with services().project.read() as session:
        listed = listed_clips()
        counts = census(session, listed)
        clips, found = find_clips(session, listed & query.condition, query.limit or 0, query.search)
        if query.limit is None:
            clips = session.scalars(select(ClipRow).where(listed).order_by(ClipRow.id)).all()
        latest = last_edited(session, listed if (own := caller().id) is None else ClipRow.id.in_(clips_of(own)))
        skeletons = all_skeletons(session).values()
        return {
            "name": services().project.folder.name,
            "clips": assigned_clips(session, clips),
            "counts": {"kept": counts.kept, "binned": counts.binned, "found": found},
            "latest": latest and {"id": latest.id, "name": latest.name},
            "skeletons": [skeleton_shape(row) | {"clips": counts.by_skeleton[row.id]} for row in skeletons],
            "jobs": [job.shown for job in visible_jobs(session)],
        }


@blueprint.get("/clips/<int:clip_id>/neighbours")
@allow("labeller")
def clip_neighbours(clip_id: int) -> dict[str, Any]:
    """The ids of the clips beside this one in the caller's list."""
    with services().project.read() as session:
        older, newer = neighbours(session, listed_clips(), load_clip(session, clip_id, even_deleted=True))
    return {"older": older, "newer": newer}


@blueprint.post("/skeletons")
@allow("admin")
@blueprint.input(Definition, arg_name="body")
def define_skeleton(body: Definition) -> dict[str, Any]:
    """Define a skeleton, or change one for all the clips that use it."""
    with services().project.write() as session:
        shape = skeleton_shape(save_skeleton(session, body))
    finish_changes(services().project)
    return shape


@blueprint.get("/clips/<int:clip_id>")
@allow("labeller")
@blueprint.input(Since, location="query", arg_name="query")
def clip_state(clip_id: int, query: Since) -> dict[str, Any]:
    """A clip with its people and jobs, and the summaries of the blocks that changed after version `since`."""
    if query.wait or query.filled:
        _await_news(clip_id, query)
    with services().project.read() as session:
        clip = load_clip(session, clip_id, even_deleted=True)
        undo, redo = log.stack_tops(session, clip, author())
        return clip_shape(clip) | {
            "version": clip.version,
            "block": BLOCK,
            "revision": log.latest_revision(session, clip),
            "body": skeleton_shape(clip.skeleton, clip),
            "detectable": detectable(session, clip),
            "people": [_person(session, person, query) for person in people_of(session, clip)],
            "jobs": [job.shown for job in visible_jobs(session, clip)],
            **team_state(session, clip),
            "undo": undo and undo.shown,
            "redo": redo and redo.shown,
        }


def _await_news(clip_id: int, query: Since) -> None:
    with services().project.read() as session:
        clip = load_clip(session, clip_id, even_deleted=True)
        pending = query.filled and unfilled(session.connection(), [clip.id])
    if pending or (query.wait and clip.version == query.since):
        watch, value = (services().fill_watch, True) if pending else (services().version_watch, clip.version)
        with standing_aside(request.environ):
            watch.await_change(clip.id, value, _LONGEST_WAIT)


def _person(session: Session, person: Person, query: Since) -> dict[str, Any]:
    changed = [
        row._asdict() for row in session.connection().execute(_CHANGED, {"person": person.id, "since": query.since})
    ]
    wanted = {int(block) for block in query.blocks.split(",") if block}
    for summary in changed:
        if (block := summary["block"]) in wanted:
            frames = frames_of(range(block, block + 1), person.clip.frames)
            summary["poses"] = poses_shape(session, person, frames, query.layers)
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
        "summaries": changed,
    }
