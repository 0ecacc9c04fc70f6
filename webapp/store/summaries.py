"""Block summaries: kept in step with every change, so that timelines and totals never read a whole clip."""

from collections.abc import Iterable
from enum import IntEnum
from typing import Any

import numpy as np
from sqlalchemy import bindparam, delete, func, insert, select
from sqlalchemy.orm import Session

from posecore.poses import ABSENT
from webapp.store import ranges
from webapp.store.runs import blocks_of, frames_of
from webapp.store.tables import BLOCK, ClipRow, Person, Summary
from webapp.store.values import PLACED, away, current_values

_ADD = insert(Summary)
_REMOVE = (
    delete(Summary)
    .where(Summary.person_id == bindparam("person"), Summary.block.between(bindparam("first"), bindparam("last")))
    .returning(Summary.block, Summary.marks, Summary.reviewed, Summary.doubt)
)


class Mark(IntEnum):
    EMPTY = 0
    MACHINE = 1
    PARTLY_HUMAN = 2
    ACCEPTED = 3
    """Reviewed, with no joint moved."""
    FIXED = 4
    """Reviewed, with a joint placed by hand."""


def refresh(session: Session, person: Person, frames: range) -> None:
    """Summarise the blocks that hold those frames, and mark them as changed."""
    clip, blocks = person.clip, blocks_of(frames)
    values = current_values(session, person, frames_of(blocks, clip.frames))
    reviewed = values.human.all(axis=1)
    marks = np.select(
        [reviewed & (values.source == PLACED).any(axis=1), reviewed, values.human.any(axis=1), values.poses.present],
        [Mark.FIXED, Mark.ACCEPTED, Mark.PARTLY_HUMAN, Mark.MACHINE],
        Mark.EMPTY,
    )
    doubt = (1 - values.poses.score).sum(axis=1, where=values.poses.state != ABSENT)
    reviewed &= values.poses.present
    clip.version += 1
    rows = []
    for index, block in enumerate(blocks):
        part = slice(index * BLOCK, (index + 1) * BLOCK)
        rows.append(
            {
                "person_id": person.id,
                "block": block,
                "version": clip.version,
                "marks": "".join(map(str, marks[part].tolist())),
                "doubts": (doubt[part] * 10).round().astype(int).tolist(),
                "reviewed": int(reviewed[part].sum()),
                "doubt": float(doubt[part].sum()),
            }
        )
    old = session.connection().execute(_REMOVE, {"person": person.id, "first": blocks[0], "last": blocks[-1]}).all()
    session.connection().execute(_ADD, rows)
    if not person.deleted:
        clip.reviewed += int(reviewed.sum()) - sum(row.reviewed for row in old)
        clip.doubt = max(0.0, clip.doubt + float(doubt.sum()) - sum(row.doubt for row in old))
        clip.keyframes_done += _keyframes_done(clip, ((row["block"], row["marks"]) for row in rows))
        clip.keyframes_done -= _keyframes_done(clip, ((row.block, row.marks) for row in old))


def _keyframes_done(clip: ClipRow, blocks: Iterable[tuple[Any, Any]]) -> int:
    """How many of the walk's stops are reviewed, in pairs of a block's number and its marks."""
    reviewed = [
        block * BLOCK + place
        for block, marks in blocks
        for place, mark in enumerate(marks)
        if int(mark) >= Mark.ACCEPTED
    ]
    return int(clip.are_stops(np.array(reviewed, int)).sum())


def recount(session: Session, clip: ClipRow) -> None:
    """Add up the clip's totals anew, after a change in who is there when, or in the keyframe walk."""
    totals = select(func.sum(Summary.reviewed), func.sum(Summary.doubt)).join(Person)
    reviewed, doubt = session.execute(totals.where(Person.clip_id == clip.id, ~Person.deleted)).one()
    clip.reviewed, clip.doubt = reviewed or 0, doubt or 0.0
    stops = clip.are_stops(np.arange(clip.frames))
    people = session.scalars(select(Person).filter_by(clip_id=clip.id, deleted=False)).all()
    clip.keyframes = sum(int((stops & ~ranges.mask(away(person), range(clip.frames))).sum()) for person in people)
    marked = select(Summary.block, Summary.marks).where(Summary.person_id.in_([person.id for person in people]))
    clip.keyframes_done = _keyframes_done(clip, ((row.block, row.marks) for row in session.execute(marked)))
