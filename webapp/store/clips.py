"""Clips and the people in them."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from webapp.store import summaries
from webapp.store.tables import ClipRow, Person


def all_clips(session: Session) -> Sequence[ClipRow]:
    """Those that make the data set: none in the bin, and no blind pass."""
    return session.scalars(select(ClipRow).filter_by(deleted=False, blind_pass_of=None).order_by(ClipRow.id)).all()


def people_of(session: Session, clip: ClipRow) -> Sequence[Person]:
    return session.scalars(select(Person).filter_by(clip_id=clip.id, deleted=False).order_by(Person.number)).all()


def add_person(session: Session, clip: ClipRow, **columns: Any) -> Person:
    """A new track. Its number was never another's, so that a deleted one can come back."""
    highest = session.scalar(select(func.max(Person.number)).filter_by(clip_id=clip.id)) or 0
    person = Person(clip=clip, number=highest + 1, **columns)
    session.add(person)
    session.flush()
    summaries.recount(session, clip)
    return person
