"""Clips and the people in them."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import bindparam, func, select
from sqlalchemy.orm import Session

from webapp.store import summaries
from webapp.store.tables import ClipRow, Person

DATA_SET = ~ClipRow.deleted & ClipRow.blind_pass_of.is_(None)
"""The clips that make the data set: none in the bin, and no blind pass."""
_PEOPLE = select(Person).filter_by(clip_id=bindparam("clip"), deleted=False).order_by(Person.number)


def all_clips(session: Session) -> Sequence[ClipRow]:
    return session.scalars(select(ClipRow).where(DATA_SET).order_by(ClipRow.id)).all()


def people_of(session: Session, clip: ClipRow) -> Sequence[Person]:
    return session.scalars(_PEOPLE, {"clip": clip.id}).all()


def add_person(session: Session, clip: ClipRow, **columns: Any) -> Person:
    """A new track. Its number was never another's, so that a deleted one can come back."""
    highest = session.scalar(select(func.max(Person.number)).filter_by(clip_id=clip.id)) or 0
    person = Person(clip=clip, number=highest + 1, **columns)
    session.add(person)
    session.flush()
    summaries.recount(session, clip)
    return person
