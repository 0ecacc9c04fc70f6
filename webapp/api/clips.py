"""The project, its skeletons, and the state of a clip."""

from dataclasses import asdict
from typing import Annotated, Any

from apiflask import APIBlueprint
from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from posecore.skeleton import Skeleton
from webapp.api.shapes import clip_shape, edit_shape, job_shape
from webapp.context import author, load_clip, services
from webapp.store import jobs, log, ranges
from webapp.store.clips import people_of
from webapp.store.operations import MAX_JOINTS, Name, Number, Strict
from webapp.store.runs import LAYERS, runs_of
from webapp.store.skeletons import add_skeleton, all_skeletons, as_skeleton
from webapp.store.tables import BLOCK, ClipRow, Person, Summary
from webapp.store.values import AWAY

blueprint = APIBlueprint("clips", __name__)


class NewSkeleton(Strict):
    name: Name
    joints: list[Name] = Field(min_length=1, max_length=MAX_JOINTS)
    bones: list[Annotated[list[Number], Field(min_length=2, max_length=2)]] = Field([], max_length=4 * MAX_JOINTS)


class Since(BaseModel):
    since: Number = 0


@blueprint.get("/project")
def project() -> dict[str, Any]:
    """The clips, the skeletons to choose from, and the jobs worth showing."""
    with services().project.read() as session:
        return {
            "name": services().project.folder.name,
            "clips": [clip_shape(clip) for clip in session.scalars(select(ClipRow).order_by(ClipRow.id))],
            "skeletons": [asdict(skeleton) for skeleton in all_skeletons(session).values()],
            "jobs": [job_shape(job) for job in jobs.noteworthy(session)],
        }


@blueprint.post("/skeletons")
@blueprint.input(NewSkeleton, arg_name="body")
def new_skeleton(body: NewSkeleton) -> tuple[dict[str, Any], int]:
    """Define a skeleton. Bones are pairs of places in `joints`, from 0."""
    with services().project.write() as session:
        row = add_skeleton(session, Skeleton(body.name, tuple(body.joints), tuple((a, b) for a, b in body.bones)))
    return {"name": row.name}, 201


@blueprint.get("/clips/<int:clip_id>")
@blueprint.input(Since, location="query", arg_name="query")
def clip_state(clip_id: int, query: Since) -> dict[str, Any]:
    """A clip with its people and jobs, and the summaries of the blocks that changed after version `since`."""
    with services().project.read() as session:
        clip = load_clip(session, clip_id, even_deleted=True)
        skeleton = as_skeleton(clip.skeleton)
        undo, redo = log.stack_tops(session, clip, author())
        return clip_shape(clip) | {
            "version": clip.version,
            "block": BLOCK,
            "joints": [{"id": joint_id, "name": name} for joint_id, name in clip.skeleton.joints],
            "bones": skeleton.bones,
            "mirror_pairs": skeleton.mirror_pairs,
            "people": [_person(session, person, query.since) for person in people_of(session, clip)],
            "jobs": [job_shape(job) for job in jobs.noteworthy(session, clip)],
            "undo": undo and edit_shape(undo),
            "redo": redo and edit_shape(redo),
        }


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
