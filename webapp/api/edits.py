"""Making edits, and reading the log."""

import secrets
from dataclasses import replace
from typing import Any

from apiflask import APIBlueprint, abort
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from posecore.errors import InputError
from webapp.context import author, load_clip, services
from webapp.store import log
from webapp.store.inputs import Number, OnPerson, Strict, frames_in, person_in
from webapp.store.long_edits import commit_in_parts, is_long, long_top, reverse_in_parts
from webapp.store.operations import Operation, is_slow_to_draft
from webapp.store.tables import ClipRow
from webapp.team.callers import caller
from webapp.team.roles import allow

blueprint = APIBlueprint("edits", __name__)


class NewEdit(Strict):
    operation: Operation = Field(discriminator="type")
    key: str = Field(default_factory=lambda: secrets.token_hex(16), min_length=8, max_length=64)
    client: str = Field("api", max_length=64)
    base: Number | None = Field(None, description="The revision that the sender saw; without it, no conflict.")
    media: str | None = Field(None, description="The clip's `media`: refuse the edit if this is another clip.")


class Intent(OnPerson):
    frame: Number


class Page(BaseModel):
    before: Number | None = None
    limit: int = Field(100, ge=1, le=1000)


@blueprint.post("/clips/<int:clip_id>/edits")
@allow("labeller")
@blueprint.input(NewEdit, arg_name="body")
def make_edit(clip_id: int, body: NewEdit) -> dict[str, Any]:
    """Make an edit. It is on disk when the answer comes. If its `kind` is `conflict`, it is kept but not applied."""
    project, operation = services().project, body.operation
    sender, draft = log.Sender(author(), body.client, body.key, body.base), None
    with project.write() as session:
        clip = load_clip(session, clip_id, even_deleted=True)
        if body.media not in (None, clip.media):
            abort(409, "This address now serves another project")
        edit = log.already_made(session, body.key)
        if edit and edit.clip_id != clip.id:
            raise InputError(f"{clip.name}: that `key` belongs to an edit of another clip")
        top = None if edit else long_top(session, clip, sender.author, operation.type)
        long = not edit and is_slow_to_draft(operation, clip)
        if not (edit or top or long):
            draft = _permitted(operation, session, clip)
            if not (long := draft.kind == "edit" and is_long(draft.changes)):
                edit = log.commit(session, clip, sender, draft)
    if top:
        edit, clip = reverse_in_parts(project, top, sender, operation.type)
    elif long:
        edit, clip = commit_in_parts(project, clip.id, sender, lambda *at: draft or _permitted(operation, *at))
    services().wake("live")
    if getattr(body.operation, "start", None):
        services().wake("poses")
    return {"edit": edit and edit.shown, "version": clip.version}


def _permitted(operation: Operation, session: Session, clip: ClipRow) -> log.Draft:
    """A clip's own settings are a reviewer's to change, so a labeller who goes back in its history leaves them."""
    draft = operation.draft(session, clip, author())
    if caller().can("reviewer"):
        return draft
    if operation.type == "set_clip":
        raise InputError(
            f"{clip.name}: only a reviewer may rename, trim or delete it, or change its stride or skeleton"
        )
    return replace(draft, changes=[change for change in draft.changes if change["what"] != "clip"])


@blueprint.post("/clips/<int:clip_id>/prepare")
@allow("labeller")
@blueprint.input(Intent, arg_name="body")
def prepare(clip_id: int, body: Intent) -> dict[str, Any]:
    """Say that a pose is about to be edited, so that the frames around it are recomputed sooner. It changes nothing."""
    with services().project.read() as session:
        clip = load_clip(session, clip_id, even_deleted=True)
        person, frames = person_in(session, clip, body.person), frames_in(clip, body.frame, body.frame)
    services().wake("live", person.id, frames.start)
    return {}


@blueprint.get("/clips/<int:clip_id>/edits")
@allow("labeller")
@blueprint.input(Page, location="query", arg_name="query")
def history(clip_id: int, query: Page) -> dict[str, Any]:
    """The log, from the newest entry or from just `before` a revision."""
    with services().project.read() as session:
        clip = load_clip(session, clip_id, even_deleted=True)
        return {"edits": [edit.shown for edit in log.history(session, clip, query.before, query.limit)]}
