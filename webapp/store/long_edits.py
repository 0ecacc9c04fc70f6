"""An edit too large for one short transaction.

It is made in parts, between which other edits get through. Each part is a row of the log that names the edit's key,
and the edit's own row comes last. Parts without that row are taken back, so in the end it is whole or not at all.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Self

from sqlalchemy import delete, select
from sqlalchemy.orm import Session, aliased

from posecore.errors import InputError
from webapp.store import log, ranges
from webapp.store.changes import Change, overlap, perform, rebase, reverse, stages
from webapp.store.project import Project
from webapp.store.tables import ClipRow, Edit
from webapp.store.team_work import note_edit

POSES_A_PART = 256
EXCHANGED_A_PART = 2048
"""Frames. Most hold no label, and the rest are only moved."""
_one_a_clip: dict[int, threading.Lock] = defaultdict(threading.Lock)
"""A page that is reloaded sends its edit again, and that must wait for the first."""


class LongEdit:
    """Use it in a `with` block, which takes the parts back if it fails.

    If its changes were worked out beforehand, `drawn_at` is the revision of that time. A later click is newer than the
    edit, whoever sent it, so the edit fails rather than overwrite it or give it to another person.
    """

    def __init__(
        self, project: Project, sender: log.Sender, caption: str, kind: str = "edit", drawn_at: int | None = None
    ) -> None:
        self._project, self._sender, self._caption, self._kind = project, sender, caption, kind
        self._drawn_at, self._parts = drawn_at, 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if error and self._parts:
            _take_back(self._project, self._sender.key)

    def add_part(self, session: Session, clip: ClipRow, changes: Sequence[Change]) -> None:
        self._check_not_taken_back(session)
        sender = self._sender
        if log.overwrites_unseen(session, clip, sender, changes) or self._meets_a_click(session, clip, changes):
            raise _overtaken(clip)
        if made := perform(session, clip, changes):
            note_edit(session, clip, sender.author)
            self._parts += 1
            by = {"author": sender.author, "client": sender.client, "key": self._last_key}
            session.add(Edit(clip_id=clip.id, kind="part", part_of=sender.key, caption="", changes=made, **by))

    def finish(self, session: Session, clip: ClipRow, frame: int | None, changes: Sequence[Change]) -> Edit | None:
        self._check_not_taken_back(session)
        if self._meets_a_click(session, clip, changes):
            raise _overtaken(clip)
        draft = log.Draft(self._caption, frame, changes, self._kind, has_parts=self._parts > 0)
        return log.commit(session, clip, self._sender, draft)

    @property
    def _last_key(self) -> str:
        return f"{self._sender.key:<64}:{self._parts}"  # longer than any that a sender may choose

    def _meets_a_click(self, session: Session, clip: ClipRow, changes: Sequence[Change]) -> bool:
        clicks = self._drawn_at is not None and log.points_set(session, clip.id, self._drawn_at)
        return bool(clicks and overlap(clicks, changes))

    def _check_not_taken_back(self, session: Session) -> None:
        if self._parts and not log.already_made(session, self._last_key):
            raise InputError(
                f"{self._caption}: another import, a server's start or a restore broke it off; do it again"
            )


def _overtaken(clip: ClipRow) -> InputError:
    return InputError(f"{clip.name}: someone has just changed the same joints; look again first")


def parts_of(changes: Sequence[Change]) -> list[list[Change]]:
    """The same outcome, in lots that each hold the write lock for a moment."""
    parts = []
    for stage in stages(changes):
        if stage[0]["what"] == "exchange":
            frames = stage[0]["ranges"]
            for start in range(frames[0][0], frames[-1][1] + 1, EXCHANGED_A_PART):
                if some := ranges.common(frames, [[start, start + EXCHANGED_A_PART - 1]]):
                    parts.append([stage[0] | {"ranges": some}])
        else:
            stage.sort(key=lambda change: (change.get("person", 0), change.get("frame", -1)))
            parts += [stage[start : start + POSES_A_PART] for start in range(0, len(stage), POSES_A_PART)]
    return parts


def is_long(changes: Sequence[Change]) -> bool:
    exchanged = (last + 1 - first for c in changes if c["what"] == "exchange" for first, last in c["ranges"])
    return len(changes) > POSES_A_PART or sum(exchanged) > EXCHANGED_A_PART


def commit_in_parts(
    project: Project, clip_id: int, sender: log.Sender, draw_up: Callable[[Session, ClipRow], log.Draft]
) -> tuple[Edit | None, ClipRow]:
    """As `log.commit`, for an edit that may be long. It is drawn up from one state, while nobody waits for that."""
    with _one_a_clip[clip_id]:
        _take_back(project, sender.key)  # an earlier try, which a full disk may have stopped
        with project.read() as session:
            clip = session.get_one(ClipRow, clip_id)
            if made := log.already_made(session, sender.key):
                return made, clip
            draft, drawn_at = draw_up(session, clip), log.latest_revision(session, clip)
            if sender.base is None:  # it may overwrite what is there, but not an import or a swap that comes now
                sender = replace(sender, base=drawn_at)
            at_once = not is_long(draft.changes) or log.overwrites_unseen(session, clip, sender, draft.changes)
        with LongEdit(project, sender, draft.caption, drawn_at=drawn_at) as edit:
            for part in () if at_once else parts_of(draft.changes):
                with project.write() as session:
                    edit.add_part(session, session.get_one(ClipRow, clip_id), part)
                project.give_way()
            with project.write() as session:
                clip = session.get_one(ClipRow, clip_id)
                return edit.finish(session, clip, draft.frame, draft.changes if at_once else []), clip


def long_top(session: Session, clip: ClipRow, author: str, kind: str) -> Edit | None:
    """The edit that this kind of operation would reverse, if that is an `undo` or `redo` of a long one."""
    if kind not in ("undo", "redo"):
        return None
    top = log.stack_tops(session, clip, author)[kind == "redo"]
    return top if top and session.scalar(select(Edit.revision).filter_by(part_of=top.key).limit(1)) else None


def reverse_in_parts(project: Project, top: Edit, sender: log.Sender, kind: str) -> tuple[Edit | None, ClipRow]:
    """Undo or redo a long edit, as another. Also returns the clip as it then is."""

    def unchanged_clip(session: Session) -> ClipRow:
        clip = session.get_one(ClipRow, top.clip_id)
        if (now := long_top(session, clip, sender.author, kind)) is None or now.revision != top.revision:
            raise InputError(f"{clip.name}: you made another edit meanwhile, so the {kind} was broken off")
        return clip

    with _one_a_clip[top.clip_id]:
        with project.read() as session:
            clip = session.get_one(ClipRow, top.clip_id)
            if made := log.already_made(session, sender.key):
                return made, clip
            parts = session.scalars(select(Edit.revision).filter_by(part_of=top.key)).all()
            drawn_at = log.latest_revision(session, clip)
        take_back_unfinished(project, top.clip_id)  # such as an earlier try, which a full disk may have stopped
        with LongEdit(project, sender, top.caption, kind, drawn_at) as edit:
            for revision in sorted([*parts, top.revision], reverse=True):
                with project.write() as session:
                    changes = log.left_of(session, session.get_one(Edit, revision), until=top.revision - 1)
                    edit.add_part(session, unchanged_clip(session), reverse(changes))
                project.give_way()
            with project.write() as session:
                return edit.finish(session, clip := unchanged_clip(session), top.frame, []), clip


def take_back_unfinished(project: Project, clip_id: int | None = None, idle_seconds: float = 0) -> None:
    """Those of one clip or of all, whose latest part is at least so old. One that is still under way stops."""
    whole = aliased(Edit)
    finished = select(whole.revision).where(whole.key == Edit.part_of).exists()
    parts = select(Edit.part_of, Edit.clip_id, Edit.created_at).where(Edit.part_of > "", ~finished)
    with project.read() as session:
        latest = {
            key: made_at
            for key, clip, made_at in session.execute(parts.order_by(Edit.created_at))
            if clip_id in (None, clip)
        }
    for key, made_at in latest.items():
        if not idle_seconds or made_at < time.time() - idle_seconds:
            _take_back(project, str(key))


def _take_back(project: Project, key: str) -> None:
    """Reverse the parts from the last, but leave each point that someone has set since."""
    while True:
        with project.write() as session:
            part = session.scalar(select(Edit).filter_by(part_of=key).order_by(Edit.revision.desc()).limit(1))
            if part is None or log.already_made(session, key):
                return
            clip, back = session.get_one(ClipRow, part.clip_id), reverse(log.left_of(session, part))
            left = {(c["person"], c["frame"]): c["before"] for c in back if c["what"] == "points"}
            changes = rebase(session, clip, back)
            for change in changes:
                if change["what"] == "points":
                    mine, now = left[change["person"], change["frame"]], change["before"]
                    change["after"] = {joint: to for joint, to in change["after"].items() if now[joint] == mine[joint]}
            perform(session, clip, changes)
            session.execute(delete(Edit).filter_by(revision=part.revision))
        project.give_way()
