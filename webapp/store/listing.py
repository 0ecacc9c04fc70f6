"""The list of clips a page at a time, so that a large project opens as quickly as a small one."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from webapp.store.tables import ClipRow


@dataclass(frozen=True)
class Listing:
    clips: Sequence[ClipRow]
    """The newest first."""
    found: int
    kept: int
    binned: int


def list_clips(session: Session, among: ColumnElement[bool], limit: int, search: str, in_bin: bool) -> Listing:
    """A clip is found if its name holds every word of `search`, in any case."""
    counts = dict(session.execute(select(ClipRow.deleted, func.count()).where(among).group_by(ClipRow.deleted)).all())
    found, among = counts.get(in_bin, 0), among & (ClipRow.deleted == in_bin)
    if words := search.casefold().split():  # here and not in SQL, as SQLite knows the case of ASCII letters alone
        names = session.execute(select(ClipRow.id, ClipRow.name).where(among).order_by(ClipRow.id.desc()))
        ids = [clip_id for clip_id, name in names if all(map(name.casefold().__contains__, words))]
        found, among = len(ids), ClipRow.id.in_(ids[:limit])
    clips = session.scalars(select(ClipRow).where(among).order_by(ClipRow.id.desc()).limit(limit)).all()
    return Listing(clips, found, counts.get(False, 0), counts.get(True, 0))


def last_edited(session: Session, among: ColumnElement[bool]) -> ClipRow | None:
    edited = select(ClipRow).where(among, ~ClipRow.deleted, ClipRow.edited_at.is_not(None))
    return session.scalar(edited.order_by(ClipRow.edited_at.desc()).limit(1))
