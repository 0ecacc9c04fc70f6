"""Block summaries: kept in step with every change, so that timelines and totals never read a whole clip."""

import re
from collections.abc import Iterable, Sequence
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

_TOTALS = ("poses", "reviewed", "fixed", "doubt")
"""The columns of a clip that add up those of its people's blocks."""
_ADD = insert(Summary)
_REMOVE = (
    delete(Summary)
    .where(Summary.person_id == bindparam("person"), Summary.block.between(bindparam("first"), bindparam("last")))
    .returning(Summary.block, Summary.marks, *(getattr(Summary, name) for name in _TOTALS))
)


class Mark(IntEnum):
    EMPTY = 0
    MACHINE = 1
    PARTLY_HUMAN = 2
    ACCEPTED = 3
    """Reviewed, with no joint moved."""
    FIXED = 4
    """Reviewed, with a joint placed by hand."""


_REVIEWED = re.compile(f"[{Mark.ACCEPTED}{Mark.FIXED}]")


def refresh(session: Session, person: Person, frames: range) -> None:
    """Summarise the blocks that hold those frames, and mark them as changed."""
    clip, blocks = person.clip, blocks_of(frames)
    values = current_values(session, person, frames_of(blocks, clip.frames))
    human, present = values.human, values.poses.present
    whole, placed = human.all(axis=1), (values.source == PLACED).any(axis=1)
    marks = present.astype(np.uint8)
    marks[human.any(axis=1)], marks[whole], marks[whole & placed] = Mark.PARTLY_HUMAN, Mark.ACCEPTED, Mark.FIXED
    doubt = (1 - values.poses.score).sum(axis=1, where=values.poses.state != ABSENT)
    digits, tenths = (marks + ord("0")).tobytes().decode(), (doubt * 10).round().astype(int).tolist()
    counted = present, whole & present, whole & present & placed, doubt
    starts = range(0, len(marks), BLOCK)
    totals = {name: np.add.reduceat(each, starts).tolist() for name, each in zip(_TOTALS, counted, strict=True)}
    clip.version += 1
    rows = [
        {"person_id": person.id, "block": block, "version": clip.version}
        | {"marks": digits[start : start + BLOCK], "doubts": tenths[start : start + BLOCK]}
        | {name: sums[block - blocks.start] for name, sums in totals.items()}
        for block, start in zip(blocks, starts, strict=True)
    ]
    old = session.connection().execute(_REMOVE, {"person": person.id, "first": blocks[0], "last": blocks[-1]}).all()
    session.connection().execute(_ADD, rows)
    if not person.deleted:
        for name, sums in totals.items():
            setattr(clip, name, max(0, getattr(clip, name) + sum(sums) - sum(getattr(row, name) for row in old)))
        clip.keyframes_done += _keyframes_done(clip, [(blocks.start, digits)]) - _keyframes_done(clip, old)


def _keyframes_done(clip: ClipRow, blocks: Iterable[Sequence[Any]]) -> int:
    """How many of the walk's stops are reviewed, in rows that begin with a block's number and the marks from there."""
    reviewed = [row[0] * BLOCK + found.start() for row in blocks for found in _REVIEWED.finditer(row[1])]
    return int(clip.are_stops(np.array(reviewed, int)).sum())


def recount(session: Session, clip: ClipRow) -> None:
    """Add up the clip's totals anew, after a change in who is there when, or in the keyframe walk."""
    sums = select(*(func.sum(getattr(Summary, name)) for name in _TOTALS)).join(Person)
    totals = session.execute(sums.where(Person.clip_id == clip.id, ~Person.deleted)).one()
    for name, total in zip(_TOTALS, totals, strict=True):
        setattr(clip, name, total or 0)
    stops = clip.are_stops(np.arange(clip.frames))
    people = session.scalars(select(Person).filter_by(clip_id=clip.id, deleted=False)).all()
    clip.keyframes = sum(int((stops & ~ranges.mask(away(person), range(clip.frames))).sum()) for person in people)
    marked = select(Summary.block, Summary.marks).where(Summary.person_id.in_([person.id for person in people]))
    clip.keyframes_done = _keyframes_done(clip, session.execute(marked))
