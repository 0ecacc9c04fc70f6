"""The edit log: every change that a person makes goes through `commit`."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import bindparam, func, select
from sqlalchemy.orm import Session

from webapp.store import ranges
from webapp.store.changes import Change, overlap, perform, rebase, reverse, targets
from webapp.store.detours import without_detours
from webapp.store.tables import ClipRow, Edit
from webapp.store.team_work import note_edit
from webapp.store.values import AWAY

# Every save runs these, so they are built once.
_OF_CLIP = Edit.clip_id == bindparam("clip")
_LATEST = select(func.max(Edit.revision)).where(_OF_CLIP)
_BY_KEY = select(Edit).filter_by(key=bindparam("key"))
_LAST_OWN = (
    select(Edit)
    .where(_OF_CLIP, Edit.author == bindparam("author"), Edit.kind != "conflict", Edit.kind != "part")
    .order_by(Edit.revision.desc())
    .limit(1)
)
_UNSEEN = select(Edit.changes).where(
    _OF_CLIP, Edit.revision > bindparam("base"), Edit.client != bindparam("client"), Edit.kind != "conflict"
)


@dataclass(frozen=True)
class Sender:
    author: str
    client: str
    key: str
    base: int | None = None
    """The revision that the sender was looking at; None to overwrite whatever is there."""


@dataclass(frozen=True)
class Draft:
    """An edit that is yet to be made."""

    caption: str
    frame: int | None
    changes: Sequence[Change]
    kind: str = "edit"
    has_parts: bool = False
    """Whether parts of it are in the log already (see `long_edits`)."""


def latest_revision(session: Session, clip: ClipRow) -> int:
    return session.scalar(_LATEST, {"clip": clip.id}) or 0


def already_made(session: Session, key: str) -> Edit | None:
    return session.scalar(_BY_KEY, {"key": key})


def stack_tops(session: Session, clip: ClipRow, author: str) -> tuple[Edit | None, Edit | None]:
    """The entries that the author's next undo and next redo would reverse."""
    last = session.scalar(_LAST_OWN, {"clip": clip.id, "author": author})
    opposite = session.get(Edit, last.opposite) if last and last.opposite else None
    return (opposite, last) if last and last.kind == "undo" else (last, opposite)


def reversal(session: Session, clip: ClipRow, author: str, kind: str) -> Draft:
    """The author's next `undo` or `redo`. It is empty if there is none. For a long edit, see `long_edits`."""
    undo, redo = stack_tops(session, clip, author)
    top = undo if kind == "undo" else redo
    return Draft(top.caption, top.frame, reverse(top.changes), kind) if top else Draft("", None, [])


def commit(session: Session, clip: ClipRow, sender: Sender, draft: Draft) -> Edit | None:
    """Log an edit and apply it; None if it changes nothing.

    If it would overwrite points that another client changed unseen, it is logged as a `conflict` and not applied.
    """
    conflict = overwrites_unseen(session, clip, sender, draft.changes)
    changes = rebase(session, clip, draft.changes) if conflict else perform(session, clip, draft.changes)
    if not (changes or draft.has_parts if draft.kind == "edit" else draft.caption):
        return None
    edit = Edit(
        clip_id=clip.id,
        key=sender.key,
        author=sender.author,
        client=sender.client,
        kind=draft.kind,
        caption=draft.caption,
        frame=draft.frame,
        changes=changes,
    )
    if conflict:
        edit.kind = "conflict"
        clip.version += 1
    else:
        with session.no_autoflush:  # these read nothing that the edit changed, and so a save flushes once
            if any(change["what"] != "clip" for change in changes):
                note_edit(session, clip, sender.author)
            undo, redo = stack_tops(session, clip, sender.author)
        own, other = (redo, undo) if draft.kind == "undo" else (undo, redo)
        edit.below = own.revision if own else None
        edit.opposite = other.below if other and draft.kind != "edit" else None
        clip.version += 1
        clip.edited_at = time.time()
        if draft.frame is not None:
            clip.last_frame = draft.frame
    session.add(edit)
    session.flush()
    return edit


def overwrites_unseen(session: Session, clip: ClipRow, sender: Sender, changes: Sequence[Change]) -> bool:
    if sender.base is None:
        return False
    others = session.scalars(_UNSEEN, {"clip": clip.id, "base": sender.base, "client": sender.client})
    unseen = [change for made in others for change in made]
    return bool(unseen) and overlap(targets(rebase(session, clip, changes)), unseen)


def history(session: Session, clip: ClipRow, before: int | None, limit: int) -> Sequence[Edit]:
    """Entries from the newest back."""
    entries = (
        select(Edit).filter_by(clip_id=clip.id).where(Edit.kind != "part").order_by(Edit.revision.desc()).limit(limit)
    )
    return session.scalars(entries if before is None else entries.where(Edit.revision < before)).all()


def changes_back_to(session: Session, clip: ClipRow, revision: int) -> list[Change]:
    """The changes that put the clip as it was just after that revision."""
    later = select(Edit).where(Edit.clip_id == clip.id, Edit.revision > revision, Edit.kind != "conflict")
    # A long edit that ended later stands later in the history, so its first parts must go as well.
    begun = select(Edit).where(Edit.part_of.in_(later.with_only_columns(Edit.key)), Edit.revision < revision)
    made = [
        c for part in session.scalars(begun.order_by(Edit.revision)).all() for c in left_of(session, part, revision)
    ]
    for changes in session.scalars(later.with_only_columns(Edit.changes).order_by(Edit.revision)):
        made += changes
    return reverse(without_detours(made))


def points_set(session: Session, clip_id: int, after: int, until: int | None = None) -> set[tuple[int, int, str]]:
    """The points that edits set from one revision to another, not counting the parts of long ones."""
    edits = select(Edit.changes).where(
        Edit.clip_id == clip_id, Edit.revision > after, Edit.kind.not_in(["part", "conflict"])
    )
    found = session.scalars(edits if until is None else edits.where(Edit.revision <= until))
    return {point for changes in found for point in targets(changes)}


def left_of(session: Session, part: Edit, until: int | None = None) -> list[Change]:
    """A part's changes, less those whose reversal would take away or hide a click made since, `until` a revision."""
    if not (clicks := points_set(session, part.clip_id, part.revision, until)):
        return part.changes
    left = []
    for change in part.changes:
        frames = [[frame, frame] for person, frame, _ in clicks if person == change.get("person")]
        if change["what"] == "points":
            own = [joint for joint in change["after"] if (change["person"], change["frame"], joint) not in clicks]
            left.append(change | {side: {joint: change[side][joint] for joint in own} for side in ("before", "after")})
        elif change["what"] == "hidden" and change["key"] == AWAY and change["before"]:
            left.append(change | {"ranges": ranges.without(change["ranges"], ranges.union(frames, []))})
        elif not (frames and change.get("field") == "deleted" and change["before"]):
            left.append(change)
    return left
