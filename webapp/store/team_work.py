"""Sharing clips out: assignments, blind passes, verdicts and comments."""

import secrets
import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Select, bindparam, case, func, select
from sqlalchemy.orm import Session, contains_eager

from posecore.errors import InputError
from webapp.store import jobs
from webapp.store.clips import add_person
from webapp.store.inputs import frames_in
from webapp.store.models import detectable
from webapp.store.tables import ClipRow, Edit
from webapp.store.team_tables import Assignment, Comment, User

STATUSES = WORKING, SUBMITTED, SENT_BACK, APPROVED = "working", "submitted", "sent_back", "approved"
MAX_COMMENTS = 500
COUNTED = ("keyframes", "keyframes_done", "reviewed")
IS_APPROVED = ClipRow.id.in_(select(Assignment.clip_id).filter_by(status=APPROVED))
_RANKS = {SUBMITTED: 0, SENT_BACK: 1, WORKING: 2, APPROVED: 3}
_URGENT_FIRST = case(_RANKS, value=Assignment.status), Assignment.clip_id
# Every save or poll runs these, so they are built once.
_OF_CLIP = select(Assignment).filter_by(clip_id=bindparam("clip"))
_COMMENTS = select(Comment).filter_by(clip_id=bindparam("clip")).order_by(Comment.frame, Comment.id)


def clips_of(user_id: int) -> Select[int]:
    """The ids of the clips that are assigned to someone, as a subquery."""
    return select(Assignment.clip_id).filter_by(user_id=user_id)


def assignment_of(session: Session, clip: ClipRow) -> Assignment | None:
    return session.scalar(_OF_CLIP, {"clip": clip.id})


def assignments(
    session: Session, user_id: int | None = None, status: str | None = None, limit: int | None = None
) -> Sequence[Assignment]:
    """One person's or everyone's, with their clips, but for those in the bin. A `limit` takes the most urgent."""
    chosen = select(Assignment).join(ClipRow).options(contains_eager(Assignment.clip)).where(*_among(user_id, status))
    if limit is None:
        return session.scalars(chosen.order_by(ClipRow.id)).all()
    first = select(Assignment.clip_id).join(ClipRow).where(*_among(user_id, status)).order_by(*_URGENT_FIRST)
    return session.scalars(
        chosen.where(ClipRow.id.in_(first.limit(limit).correlate(None))).order_by(*_URGENT_FIRST)
    ).all()


def tallies(session: Session, user_id: int | None = None) -> Sequence[Any]:
    """For each `user_id` and `status`: how many `clips`, the sums of their `COUNTED`, and the latest `edited_at`."""
    groups = Assignment.user_id, Assignment.status
    sums = (func.sum(getattr(ClipRow, name)).label(name) for name in COUNTED)
    columns = select(*groups, *sums, func.count().label("clips"), func.max(ClipRow.edited_at).label("edited_at"))
    return session.execute(columns.join(ClipRow).where(*_among(user_id)).group_by(*groups)).all()


def _among(user_id: int | None, status: str | None = None) -> list[ColumnElement[bool]]:
    given = (Assignment.user_id, user_id), (Assignment.status, status)
    return [~ClipRow.deleted, *(column == value for column, value in given if value is not None)]


def assign(session: Session, clip: ClipRow, user: User, by: str) -> ClipRow:
    """Give a clip to someone, in place of whoever had it."""
    _check_assignable(clip, user)
    if _pass_by(session, clip, user):
        raise InputError(f"{clip.name}: {user.name} has a blind pass of it, and must not see its labels")
    assignment = assignment_of(session, clip) or Assignment(clip=clip)
    if assignment.user is not user:
        assignment.user = user
        _set_status(assignment, WORKING, by)
        session.add(assignment)
    return clip


def assign_blind_pass(session: Session, clip: ClipRow, user: User, by: str) -> ClipRow:
    """Give someone the same video as a clip of their own.

    People, tracks, doubts and the log all depend on labels, so the pass gets none of the clip's and is tracked anew.
    """
    _check_assignable(clip, user)
    if user.role != "labeller":
        raise InputError(f"{user.name}: a {user.role} sees all labels, so only a labeller can make a blind pass")
    assigned = assignment_of(session, clip)
    edited = session.scalar(select(Edit.revision).filter_by(clip_id=clip.id, author=user.name).limit(1))
    if edited or (assigned and assigned.user is user):
        raise InputError(f"{clip.name}: {user.name} has seen its labels, so their pass would not be blind")
    if own := _pass_by(session, clip, user):
        return own
    number = len(session.scalars(select(ClipRow.id).filter_by(blind_pass_of=clip.id)).all()) + 1
    shared = ("width", "height", "frames", "fps", "skeleton", "stride", "trim")
    twin = ClipRow(
        name=f"{clip.name[:230]} (blind pass {number})",
        media=f"{clip.media}+{secrets.token_hex(4)}",
        blind_pass_of=clip.id,
        **{column: getattr(clip, column) for column in shared},
    )
    assignment = Assignment(clip=twin, user=user)
    _set_status(assignment, WORKING, by)
    session.add(assignment)
    session.flush()
    person = add_person(session, twin)
    if detectable(session, twin):
        jobs.enqueue_tracking(session, twin, [person])
    return twin


def _check_assignable(clip: ClipRow, user: User) -> None:
    if clip.blind_pass_of is not None:
        raise InputError(f"{clip.name}: a blind pass stays with its labeller; start another from the clip itself")
    if user.disabled:
        raise InputError(f"{user.name}: the account is disabled")


def _pass_by(session: Session, clip: ClipRow, user: User) -> ClipRow | None:
    passes = select(ClipRow).filter_by(blind_pass_of=clip.id, deleted=False)
    return session.scalar(passes.where(ClipRow.id.in_(clips_of(user.id))).limit(1))


def open_blind_pass(session: Session, user: User) -> ClipRow | None:
    """A pass of theirs that is not approved yet, if there is one."""
    unfinished = (one.clip for one in assignments(session, user.id) if one.status != APPROVED)
    return next((clip for clip in unfinished if clip.blind_pass_of is not None), None)


def unassign(session: Session, clip: ClipRow) -> None:
    if clip.blind_pass_of is not None:
        raise InputError(f"{clip.name}: a blind pass stays with its labeller; delete it instead")
    if assignment := assignment_of(session, clip):
        session.delete(assignment)


def submit(session: Session, clip: ClipRow, by: str) -> None:
    assignment = _assignment(session, clip)
    if assignment.user.name != by:
        raise InputError(f"{clip.name}: only {assignment.user.name}, who has it, can submit it")
    if assignment.status in (WORKING, SENT_BACK):
        _set_status(assignment, SUBMITTED, by)


def approve(session: Session, clip: ClipRow, by: str, role: str) -> None:
    assignment = _assignment(session, clip)
    if assignment.status not in (SUBMITTED, APPROVED):
        raise InputError(f"{clip.name}: {assignment.user.name} is still working on it")
    if assignment.user.name == by and role != "admin":
        raise InputError(f"{clip.name}: it is your own work, so another reviewer must approve it")
    _set_status(assignment, APPROVED, by)


def send_back(session: Session, clip: ClipRow, by: str) -> None:
    assignment = _assignment(session, clip)
    if all(comment.resolved for comment in comments_on(session, clip)):
        raise InputError(f"{clip.name}: say what to change, in a comment on a frame")
    _set_status(assignment, SENT_BACK, by)


def note_edit(session: Session, clip: ClipRow, by: str) -> None:
    """Call in the transaction that changes a clip's people or labels.

    Its labeller's edit reopens it: refusing a late one would lose it, and a verdict must not cover unseen labels.
    """
    if (assignment := assignment_of(session, clip)) is None:
        return
    if assignment.user.name != by and clip.blind_pass_of is not None:
        raise InputError(f"{clip.name}: only {assignment.user.name} may change it, or it would not be blind")
    if assignment.user.name == by and assignment.status in (SUBMITTED, APPROVED):
        _set_status(assignment, WORKING, by)


def _assignment(session: Session, clip: ClipRow) -> Assignment:
    if (assignment := assignment_of(session, clip)) is None:
        raise InputError(f"{clip.name}: it is assigned to nobody")
    return assignment


def _set_status(assignment: Assignment, status: str, by: str) -> None:
    assignment.status, assignment.changed_by, assignment.changed_at = status, by, time.time()


def comments_on(session: Session, clip: ClipRow) -> Sequence[Comment]:
    return session.scalars(_COMMENTS, {"clip": clip.id}).all()


def add_comment(session: Session, clip: ClipRow, frame: int, text: str, by: str) -> Comment:
    frames_in(clip, frame, frame)
    if session.scalars(select(func.count(Comment.id)).filter_by(clip_id=clip.id)).one() >= MAX_COMMENTS:
        raise InputError(f"{clip.name}: it has {MAX_COMMENTS} comments, which is the limit")
    comment = Comment(clip_id=clip.id, frame=frame, text=text, author=by)
    session.add(comment)
    session.flush()
    return comment
