"""Assigning clips, judging them, and how each person is getting on."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from apiflask import APIBlueprint, abort
from pydantic import BaseModel, Field, StringConstraints
from sqlalchemy import select
from sqlalchemy.orm import Session

from posecore.errors import InputError
from webapp.api.shapes import assignment_shape, clip_shape, comment_shape, user_shape
from webapp.context import load_clip, load_user, services
from webapp.store import team_work as work
from webapp.store.inputs import Limit, Number, Strict
from webapp.store.tables import ClipRow
from webapp.store.team_accounts import all_users
from webapp.store.team_tables import Assignment
from webapp.team.callers import caller
from webapp.team.roles import allow

blueprint = APIBlueprint("team", __name__)


class Assigning(Strict):
    clips: list[Number] = Field(min_length=1, max_length=1000)
    user: Number
    blind: bool = Field(False, description="Give them a blind pass of each, and leave the clips with whoever has them.")


class Listed(BaseModel):
    limit: Limit = Field(None, description="The most urgent clips, in `clips`. Without it, all, under their people.")
    status: Literal["", "working", "submitted", "sent_back", "approved"] = ""


class NewComment(Strict):
    frame: Number
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000, pattern=r"^[^\x00]*$")]


class SendingBack(Strict):
    comment: NewComment | None = Field(None, description="Needed unless the clip has an open comment.")


class CommentChange(Strict):
    resolved: bool


def assigned_clips(session: Session, clips: Sequence[ClipRow]) -> list[dict[str, Any]]:
    """The clips' shapes, each with its `assignment`."""
    ids = [clip.id for clip in clips]
    few = len(ids) <= 1000  # a statement takes only so many values
    wanted = select(Assignment).where(Assignment.clip_id.in_(ids)) if few else select(Assignment)
    found = {one.clip_id: assignment_shape(one) for one in session.scalars(wanted)}
    return [clip_shape(clip) | {"assignment": found.get(clip.id)} for clip in clips]


def team_state(session: Session, clip: ClipRow) -> dict[str, Any]:
    assignment = work.assignment_of(session, clip)
    comments = [comment_shape(comment) for comment in work.comments_on(session, clip)]
    return {"assignment": assignment and assignment_shape(assignment), "comments": comments}


@blueprint.get("/team")
@allow("labeller")
@blueprint.input(Listed, location="query", arg_name="query")
def progress(query: Listed) -> dict[str, Any]:
    """Each person's progress, and the assigned clips. A labeller gets only their own."""
    only = caller().limited_by("reviewer")
    with services().project.read() as session:
        tallies = work.tallies(session, only)
        users = (user for user in all_users(session) if only in (None, user.id))
        people = {u.name: user_shape(u) | _progress([t for t in tallies if t.user_id == u.id]) for u in users}
        clips = [_assigned(one) for one in work.assignments(session, only, query.status or None, query.limit)]
        if only is None:  # the maker of a blind pass learns nothing of its clip
            for clip in clips:
                if clip["blind_pass_of"]:
                    clip["first_edited_at"] = session.get_one(ClipRow, clip["blind_pass_of"]).edited_at
    if query.limit is None:
        for clip in clips:
            people[clip["user"]]["clips"].append(clip)
    found = sum(tally.clips for tally in tallies if query.status in ("", tally.status))
    return {"people": [*people.values()], "clips": [] if query.limit is None else clips, "found": found}


def _progress(tallies: Sequence[Any]) -> dict[str, Any]:
    totals = {name: sum(getattr(tally, name) for tally in tallies) for name in work.COUNTED}
    statuses = dict.fromkeys(work.STATUSES, 0) | {tally.status: tally.clips for tally in tallies}
    edited_at = max((tally.edited_at for tally in tallies if tally.edited_at), default=None)
    return totals | {"statuses": statuses, "edited_at": edited_at, "clips": []}


def _assigned(one: Assignment) -> dict[str, Any]:
    shown = {name: getattr(one.clip, name) for name in ("id", "name", "blind_pass_of", "edited_at", *work.COUNTED)}
    return shown | assignment_shape(one) | {"first_edited_at": None}


@blueprint.post("/assignments")
@allow("reviewer")
@blueprint.input(Assigning, arg_name="body")
def assign(body: Assigning) -> dict[str, Any]:
    """Give clips to someone, all or none. The answer has the ids of what they got: a blind pass has its own."""
    with services().project.write() as session:
        user, give = load_user(session, body.user), work.assign_blind_pass if body.blind else work.assign
        given = [give(session, load_clip(session, clip_id), user, caller().name).id for clip_id in body.clips]
    services().wake("poses")
    return {"clips": given}


@blueprint.delete("/clips/<int:clip_id>/assignment")
@allow("reviewer")
def unassign(clip_id: int) -> dict[str, Any]:
    """Take a clip from whoever has it. Its labels and comments stay."""
    with services().project.write() as session:
        work.unassign(session, clip := load_clip(session, clip_id))
        session.flush()
        return team_state(session, clip)


@blueprint.post("/clips/<int:clip_id>/submit")
@allow("labeller")
def submit(clip_id: int) -> dict[str, Any]:
    """Hand your clip in for review. Another edit of yours takes it back."""
    with services().project.write() as session:
        work.submit(session, clip := load_clip(session, clip_id), caller().name)
        return team_state(session, clip)


@blueprint.post("/clips/<int:clip_id>/approve")
@allow("reviewer")
def approve(clip_id: int) -> dict[str, Any]:
    """Approve a submitted clip. Only an admin can approve their own."""
    with services().project.write() as session:
        work.approve(session, clip := load_clip(session, clip_id), caller().name, caller().role)
        return team_state(session, clip)


@blueprint.post("/clips/<int:clip_id>/send-back")
@allow("reviewer")
@blueprint.input(SendingBack, arg_name="body")
def send_back(clip_id: int, body: SendingBack) -> dict[str, Any]:
    """Send a clip back to whoever has it."""
    with services().project.write() as session:
        clip = load_clip(session, clip_id)
        if body.comment:
            work.add_comment(session, clip, body.comment.frame, body.comment.text, caller().name)
        work.send_back(session, clip, caller().name)
        return team_state(session, clip)


@blueprint.post("/clips/<int:clip_id>/comments")
@allow("labeller")
@blueprint.input(NewComment, arg_name="body")
def comment(clip_id: int, body: NewComment) -> tuple[dict[str, Any], int]:
    """Pin a comment to a frame."""
    with services().project.write() as session:
        clip = load_clip(session, clip_id)
        return comment_shape(work.add_comment(session, clip, body.frame, body.text, caller().name)), 201


@blueprint.patch("/clips/<int:clip_id>/comments/<int:comment_id>")
@allow("labeller")
@blueprint.input(CommentChange, arg_name="body")
def resolve(clip_id: int, comment_id: int, body: CommentChange) -> dict[str, Any]:
    """Mark a comment as dealt with, or as open again."""
    with services().project.write() as session:
        clip = load_clip(session, clip_id)
        found = next((comment for comment in work.comments_on(session, clip) if comment.id == comment_id), None)
        if found is None:
            abort(404, f"{clip.name}: it has no comment {comment_id}")
        found.resolved = body.resolved
        return comment_shape(found)


@blueprint.get("/clips/<int:clip_id>/agreement")
@allow("reviewer")
def agreement(clip_id: int) -> dict[str, Any]:
    """How closely a blind pass agrees with its clip, by OKS on the frames that both have reviewed."""
    from webapp.team.agreement import agreement_of  # the first page needs none of the metrics

    with services().project.read() as session:
        second = load_clip(session, clip_id)
        if second.blind_pass_of is None:
            raise InputError(f"{second.name}: it is no blind pass")
        return agreement_of(session, session.get_one(ClipRow, second.blind_pass_of), second)
