"""The operations on whole people: adding, deleting, presence and identity."""

from typing import Literal

import numpy as np
from sqlalchemy.orm import Session

from posecore.errors import InputError
from webapp.store import jobs, ranges
from webapp.store.changes import Change
from webapp.store.clips import add_person
from webapp.store.inputs import Number, OnPerson, Start, Strict, frames_in, person_in
from webapp.store.log import Draft
from webapp.store.models import detectable, noun
from webapp.store.tables import ClipRow, Person
from webapp.store.values import AWAY, current_values


def newcomer(session: Session, clip: ClipRow, **columns: object) -> tuple[Person, Change]:
    """A person who is not there yet, and the change that brings them in, so that undo can remove them."""
    person = add_person(session, clip, deleted=True, **columns)
    return person, deletion(person, False)


def deletion(person: Person, deleted: bool) -> Change:
    return {"what": "person", "person": person.id, "field": "deleted", "after": deleted}


def _exchange(person: Person, other: Person, frames: ranges.Ranges) -> Change:
    return {"what": "exchange", "person": person.id, "other": other.id, "ranges": frames, "before": 0, "after": 1}


class AddPerson(Strict):
    """Add a person. With `start` they are tracked from there."""

    type: Literal["add_person"]
    start: Start | None = None

    def draft(self, session: Session, clip: ClipRow, author: str) -> Draft:
        person, change = newcomer(session, clip, start=self.start and self.start.checked(clip))
        if self.start and detectable(session, clip):
            jobs.hurry(session, jobs.enqueue_tracking(session, clip, [person]), jobs.Urgency.AWAITED)
        return Draft(f"Add {noun(clip)} {person.number}", None, [change])


class DeletePerson(OnPerson):
    type: Literal["delete_person"]

    def draft(self, session: Session, clip: ClipRow, author: str) -> Draft:
        person = self._person(session, clip)
        return Draft(f"Delete {noun(clip)} {person.number}", None, [deletion(person, True)])


class Presence(OnPerson):
    """Mark a person as away from some frames, or as back. Their labels there are kept, but not shown or exported."""

    type: Literal["presence"]
    first: Number
    last: Number
    present: bool

    def draft(self, session: Session, clip: ClipRow, author: str) -> Draft:
        person = self._person(session, clip)
        change = self._hidden(AWAY, frames_in(clip, self.first, self.last), not self.present)
        where = f"{'present' if self.present else 'away'} on frames {self.first} to {self.last}"
        return Draft(f"Mark {noun(clip)} {person.number} {where}", None, [change])


class Split(OnPerson):
    """Give everything from `frame` on to a new person."""

    type: Literal["split"]
    frame: Number

    def draft(self, session: Session, clip: ClipRow, author: str) -> Draft:
        person, frames = self._person(session, clip), frames_in(clip, self.frame, self.frame)
        other, change = newcomer(session, clip, hidden={AWAY: [[0, clip.frames - 1]]})
        changes = [change, _exchange(person, other, [[frames.start, clip.frames - 1]])]
        return Draft(f"Split {noun(clip)} {other.number} from {noun(clip)} {person.number}", self.frame, changes)


class _OnTwo(OnPerson):
    other: Number

    def _both(self, session: Session, clip: ClipRow) -> tuple[Person, Person]:
        person, other = self._person(session, clip), person_in(session, clip, self.other)
        if person is other or person.deleted or other.deleted:
            raise InputError(f"{clip.name}: this takes two different people, neither of them deleted")
        return person, other


class SwapIdentity(_OnTwo):
    """Two people change places from `frame` on, with their labels and every layer. Either may be absent there."""

    type: Literal["swap_identity"]
    frame: Number

    def draft(self, session: Session, clip: ClipRow, author: str) -> Draft:
        (person, other), frames = self._both(session, clip), frames_in(clip, self.frame, self.frame)
        caption = f"Swap {noun(clip)}s {person.number} and {other.number} from frame {self.frame} on"
        return Draft(caption, self.frame, [_exchange(person, other, [[frames.start, clip.frames - 1]])])


class Merge(_OnTwo):
    """Take `other` into a person. On each frame human labels win over a machine's pose; in a tie, `person` does."""

    type: Literal["merge"]

    def draft(self, session: Session, clip: ClipRow, author: str) -> Draft:
        person, other = self._both(session, clip)

        def worth(whose: Person) -> np.ndarray:
            frames = range(clip.frames)
            values, away = current_values(session, whose, frames), ranges.mask(whose.hidden.get(AWAY, []), frames)
            return 4 * values.human.sum(axis=1) + 2 * values.poses.present + ~away

        taken = ranges.where(worth(other) > worth(person))
        changes = [*([_exchange(person, other, taken)] if taken else []), deletion(other, True)]
        return Draft(f"Merge {noun(clip)} {other.number} into {noun(clip)} {person.number}", None, changes)
