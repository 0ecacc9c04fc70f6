"""What the API accepts, as types that check themselves."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from posecore.errors import InputError
from webapp.store.changes import Change
from webapp.store.tables import ClipRow, Person

MAX_JOINTS = 200
Number = Annotated[int, Field(ge=0, le=2**31 - 1)]
Pair = Annotated[list[Number], Field(min_length=2, max_length=2)]
Coordinate = Annotated[float, Field(ge=-1e6, le=1e6, allow_inf_nan=False)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=255)]
Stride = Annotated[int, Field(ge=1, le=1000)]
Limit = Annotated[int, Field(ge=0, le=10_000)] | None
Layer = Literal["tracked", "imported", "corrected", "propagated"]
_PERSON = select(Person).filter_by(id=bindparam("person"))


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Start(Strict):
    """Whom to track: the person in a box [x, y, w, h] on a frame. A click is a box with no size."""

    frame: Number
    box: Annotated[list[Coordinate], Field(min_length=4, max_length=4)]

    def checked(self, clip: ClipRow) -> dict[str, object]:
        x, y, width, height = self.box
        inside = x <= clip.width and y <= clip.height and x + width >= -1 and y + height >= -1
        if self.frame not in clip.kept or min(width, height) < 0 or not inside:
            raise InputError(f"{clip.name}: the box to start from is outside the clip")
        return self.model_dump()


class OnPerson(Strict):
    person: Number

    def _person(self, session: Session, clip: ClipRow) -> Person:
        return person_in(session, clip, self.person)

    def _hidden(self, key: str, frames: range, hidden: bool) -> Change:
        ranges = [[frames[0], frames[-1]]]
        return {"what": "hidden", "person": self.person, "key": key, "ranges": ranges, "after": hidden}


def person_in(session: Session, clip: ClipRow, person_id: int) -> Person:
    person = session.scalar(_PERSON, {"person": person_id})
    if person is None or person.clip_id != clip.id:
        raise InputError(f"{clip.name}: it has no person with id {person_id}")
    return person


def frames_in(clip: ClipRow, first: int, last: int) -> range:
    if not first <= last < clip.frames:
        asked = f"frame {first}" if first == last else f"frames {first} to {last}"
        raise InputError(f"{clip.name}: it has no {asked}; its frames are 0 to {clip.frames - 1}")
    return range(first, last + 1)
