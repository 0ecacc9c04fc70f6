"""An edit too large for one short transaction.

It is made in parts, between which other edits get through. Each part is a row of the log that names the edit's key,
and the edit's own row comes last. Parts without that row are taken back, so in the end it is whole or not at all.
"""

from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session, aliased

from posecore.errors import InputError
from webapp.store import log
from webapp.store.changes import Change, perform, rebase, reverse
from webapp.store.project import Project
from webapp.store.tables import ClipRow, Edit
from webapp.store.team_work import note_edit


class LongEdit:
    def __init__(self, project: Project, sender: log.Sender, caption: str) -> None:
        self._project, self._sender, self._caption = project, sender, caption
        self._parts = 0

    def add_part(self, session: Session, clip: ClipRow, changes: Sequence[Change]) -> None:
        self._check_not_taken_back(session)
        if made := perform(session, clip, changes):
            sender = self._sender
            note_edit(session, clip, sender.author)
            self._parts += 1
            by = {"author": sender.author, "client": sender.client, "key": f"{sender.key}:{self._parts}"}
            session.add(Edit(clip_id=clip.id, kind="part", part_of=sender.key, caption="", changes=made, **by))

    def finish(self, session: Session, clip: ClipRow, frame: int | None, changes: Sequence[Change]) -> Edit | None:
        self._check_not_taken_back(session)
        draft = log.Draft(self._caption, frame, changes, has_parts=self._parts > 0)
        return log.commit(session, clip, self._sender, draft)

    def take_back(self) -> None:
        take_back(self._project, self._sender.key)

    def _check_not_taken_back(self, session: Session) -> None:
        if self._parts and not log.already_made(session, f"{self._sender.key}:{self._parts}"):
            raise InputError(f"{self._caption}: a server's start or a restore broke it off; do it again")


def take_back_unfinished(project: Project) -> None:
    """Call as a server starts."""
    whole = aliased(Edit)
    finished = select(whole.revision).where(whole.key == Edit.part_of).exists()
    with project.read() as session:
        keys = session.scalars(select(Edit.part_of).where(Edit.part_of.is_not(None), ~finished).distinct()).all()
    for key in keys:
        take_back(project, str(key))


def take_back(project: Project, key: str) -> None:
    """Reverse the parts from the last, but leave each point that someone has set since."""
    while True:
        with project.write() as session:
            part = session.scalar(select(Edit).filter_by(part_of=key).order_by(Edit.revision.desc()).limit(1))
            if part is None or log.already_made(session, key):
                return
            clip, back = session.get_one(ClipRow, part.clip_id), reverse(part.changes)
            left = {(c["person"], c["frame"]): c["before"] for c in back if c["what"] == "points"}
            changes = rebase(session, clip, back)
            for change in changes:
                if change["what"] == "points":
                    mine, now = left[change["person"], change["frame"]], change["before"]
                    change["after"] = {joint: to for joint, to in change["after"].items() if now[joint] == mine[joint]}
            perform(session, clip, changes)
            session.execute(delete(Edit).filter_by(revision=part.revision))
        project.give_way()
