"""The list of clips a page at a time, so that a large project opens as quickly as a small one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from webapp.store.tables import ClipRow


@dataclass(frozen=True)
class Census:
    kept: int
    binned: int
    by_skeleton: Counter[int]


def census(session: Session, among: ColumnElement[bool]) -> Census:
    counts = select(ClipRow.skeleton_id, func.count(), func.count().filter(ClipRow.deleted))
    rows = session.execute(counts.where(among).group_by(ClipRow.skeleton_id)).all()
    by_skeleton, binned = Counter({row[0]: row[1] for row in rows}), sum(row[2] for row in rows)
    return Census(by_skeleton.total() - binned, binned, by_skeleton)


def find_clips(
    session: Session, among: ColumnElement[bool], limit: int | None, search: str = ""
) -> tuple[Sequence[ClipRow], int]:
    """The newest `limit` whose names hold every word of `search`, in any case, and how many such there are in all."""
    newest_first = ClipRow.id.desc()
    if words := search.casefold().split():  # here and not in SQL, as SQLite knows the case of ASCII letters alone
        names = session.connection().execute(select(ClipRow.id, ClipRow.name).where(among).order_by(newest_first))
        ids = [clip_id for clip_id, name in names.all() if all(map(name.casefold().__contains__, words))]
        found, among = len(ids), ClipRow.id.in_(ids[:limit])
    else:
        found = session.scalars(select(func.count(ClipRow.id)).where(among)).one()
    return session.scalars(select(ClipRow).where(among).order_by(newest_first).limit(limit)).all(), found


def neighbours(session: Session, among: ColumnElement[bool], clip: ClipRow) -> tuple[int | None, int | None]:
    """The ids of the next older and the next newer clip that is not in the bin."""
    kept = select(ClipRow.id).where(among, ~ClipRow.deleted).limit(1)
    older = session.scalar(kept.where(ClipRow.id < clip.id).order_by(ClipRow.id.desc()))
    return older, session.scalar(kept.where(ClipRow.id > clip.id).order_by(ClipRow.id))


def last_edited(session: Session, among: ColumnElement[bool]) -> ClipRow | None:
    edited = select(ClipRow).where(among, ~ClipRow.deleted, ClipRow.edited_at.is_not(None))
    return session.scalar(edited.order_by(ClipRow.edited_at.desc()).limit(1))
