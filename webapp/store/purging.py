"""Removing a clip for good."""

from sqlalchemy import ColumnElement, Table, delete, select
from sqlalchemy.orm import Session

from webapp.store.tables import Base, ClipRow


def binned_clips(session: Session) -> list[ClipRow]:
    return list(session.scalars(select(ClipRow).filter_by(deleted=True).order_by(ClipRow.id)))


def with_passes(clip_id: int) -> ColumnElement[bool]:
    """A blind pass has no video of its own, so it goes with its clip."""
    return (ClipRow.id == clip_id) | (ClipRow.blind_pass_of == clip_id)


def remove_clip(session: Session, clip_id: int) -> None:
    """Delete its row, and every row of any table that belongs to it."""
    _delete(session, Base.metadata.tables[ClipRow.__tablename__], with_passes(clip_id))


def _delete(session: Session, table: Table, which: ColumnElement[bool]) -> None:
    for other in Base.metadata.sorted_tables:
        for key in other.foreign_keys:
            if other is not table and key.references(table):
                _delete(session, other, key.parent.in_(select(key.column).where(which)))
    session.execute(delete(table).where(which))
