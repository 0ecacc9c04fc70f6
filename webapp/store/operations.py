"""What a user can do to a clip. Each operation is the API's schema for it, and knows the changes it stands for."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from sqlalchemy.orm import Session

from posecore.errors import InputError
from posecore.poses import ABSENT
from webapp.store import log
from webapp.store.changes import Change, net_effect
from webapp.store.clips import add_person
from webapp.store.log import Draft
from webapp.store.runs import read_layer, runs_of
from webapp.store.skeletons import as_skeleton
from webapp.store.tables import ClipRow, Edit, Person
from webapp.store.values import AWAY, NO_SLIP, ORIGINS, SOURCES, current_values, rejection_key, stored_points

MAX_JOINTS = 200
Number = Annotated[int, Field(ge=0, le=2**31 - 1)]
Coordinate = Annotated[float, Field(ge=-1e6, le=1e6, allow_inf_nan=False)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=255)]
Stride = Annotated[int, Field(ge=1, le=1000)]
Layer = Literal["tracked", "imported", "corrected", "propagated"]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Point(Strict):
    joint: Number
    x: Coordinate = 0
    y: Coordinate = 0
    state: Literal[0, 1, 2] = 2
    origin: Literal["placed", "none"] | Layer = "placed"


class _OnPerson(Strict):
    person: Number

    def _person(self, session: Session, clip: ClipRow) -> Person:
        person = session.get(Person, self.person)
        if person is None or person.clip_id != clip.id:
            raise InputError(f"{clip.name}: it has no person with id {self.person}")
        return person

    def _points(self, frame: int, after: dict[str, Any]) -> Change:
        return {"what": "points", "person": self.person, "frame": frame, "after": after}

    def _hidden(self, key: str, frames: range, hidden: bool) -> Change:
        ranges = [[frames[0], frames[-1]]]
        return {"what": "hidden", "person": self.person, "key": key, "ranges": ranges, "after": hidden}


class Label(_OnPerson):
    """Set points on one frame: placed by hand, or accepted as they were shown."""

    type: Literal["label"]
    frame: Number
    points: list[Point] = Field(min_length=1, max_length=MAX_JOINTS)

    def draft(self, session: Session, clip: ClipRow, author: str) -> Draft:
        self._person(session, clip)
        frames = _frames(clip, self.frame, self.frame)
        names = _joint_names(clip, [point.joint for point in self.points])
        after = {str(p.joint): _stored(p.x, p.y, p.state, p.origin, author) for p in self.points}
        placed = [point for point in self.points if point.origin == "placed"]
        changes = [self._points(self.frame, after)]
        if any(point.state != ABSENT for point in placed):
            changes.append(self._hidden(AWAY, frames, False))
        what = names[placed[0].joint] if len(placed) == 1 else f"{len(placed)} joints"
        return Draft(
            f"Set {what} on frame {self.frame}" if placed else f"Confirm frame {self.frame}", self.frame, changes
        )


class _OnRange(_OnPerson):
    first: Number
    last: Number
    joints: list[Number] | None = Field(None, min_length=1, max_length=MAX_JOINTS)

    def _scope(self, session: Session, clip: ClipRow) -> tuple[Person, range, dict[int, str]]:
        """The person, the frames, and the joints' ids by their place in the skeleton."""
        named = _joint_names(clip, self.joints or clip.skeleton.joint_ids)
        joints = {index: str(joint) for index, joint in enumerate(clip.skeleton.joint_ids) if joint in named}
        return self._person(session, clip), _frames(clip, self.first, self.last), joints

    def _draft(self, verb: str, clip: ClipRow, changes: list[Change]) -> Draft:
        frames = f"frame {self.first}" if self.first == self.last else f"frames {self.first} to {self.last}"
        joints = f"{', '.join(_joint_names(clip, self.joints).values())} on " if self.joints else ""
        return Draft(f"{verb} {joints}{frames}", self.first, changes)


class Accept(_OnRange):
    """Freeze the current values, or one layer's, as human labels. Labels that are there stay as they are."""

    type: Literal["accept"]
    layer: Layer | None = None

    def draft(self, session: Session, clip: ClipRow, author: str) -> Draft:
        person, frames, joints = self._scope(session, clip)
        current = current_values(session, person, frames)
        poses, source, free = current.poses, current.source, ~current.human & current.poses.present[:, None]
        if self.layer:
            if (run := runs_of(session, person).get(self.layer)) is None:
                raise InputError(f"{clip.name}: person {person.number} has no {self.layer} layer")
            poses, said = read_layer(session, person, run, frames)
            source, free = np.full_like(source, ORIGINS[self.layer]), free & said
        xy, state = poses.xy.tolist(), poses.state.tolist()
        changes = [
            self._points(
                frames[row],
                {
                    joint: _stored(*xy[row][index], state[row][index], SOURCES[source[row, index]], author)
                    for index, joint in joints.items()
                    if free[row, index]
                },
            )
            for row in np.flatnonzero(free.any(axis=1)).tolist()
        ]
        return self._draft(f"Accept {self.layer}" if self.layer else "Accept", clip, changes)


class Clear(_OnRange):
    """Remove human labels, so that the machine's values show again."""

    type: Literal["clear"]

    def draft(self, session: Session, clip: ClipRow, author: str) -> Draft:
        person, frames, joints = self._scope(session, clip)
        labelled = stored_points(session, person, frames)
        return self._draft("Clear", clip, [self._points(frame, dict.fromkeys(joints.values())) for frame in labelled])


class Swap(_OnRange):
    """Swap left and right in the labels of those frames. With no label in them, in the machine's poses."""

    type: Literal["swap"]

    def draft(self, session: Session, clip: ClipRow, author: str) -> Draft:
        person, frames, joints = self._scope(session, clip)
        pairs = [pair for pair in as_skeleton(clip.skeleton).mirror_pairs if joints.keys() & set(pair)]
        other = {a: b for pair in pairs for a, b in (pair, pair[::-1])}
        values = current_values(session, person, frames)
        labelled = values.human.any(axis=1)
        ids, xy, state = clip.skeleton.joint_ids, values.poses.xy.tolist(), values.poses.state.tolist()
        changes = [
            self._points(
                frames[row],
                {str(ids[a]): _stored(*xy[row][b], state[row][b], "placed", author) for a, b in other.items()},
            )
            for row in np.flatnonzero(labelled if labelled.any() else values.poses.present).tolist()
        ]
        return self._draft("Swap the sides of", clip, changes)


class Reject(_OnRange):
    """Pass over a layer's values, or with `rejected` false take them back."""

    type: Literal["reject"]
    layer: Layer
    rejected: bool = True

    def draft(self, session: Session, clip: ClipRow, author: str) -> Draft:
        _, frames, joints = self._scope(session, clip)
        keys = (rejection_key(self.layer, int(joint)) for joint in joints.values())
        verb = "Reject" if self.rejected else "Stop rejecting"
        return self._draft(f"{verb} {self.layer}", clip, [self._hidden(key, frames, self.rejected) for key in keys])


class Presence(_OnPerson):
    """Mark a person as away from some frames, or as back. Their labels there are kept, but not shown or exported."""

    type: Literal["presence"]
    first: Number
    last: Number
    present: bool

    def draft(self, session: Session, clip: ClipRow, author: str) -> Draft:
        person = self._person(session, clip)
        change = self._hidden(AWAY, _frames(clip, self.first, self.last), not self.present)
        where = f"{'present' if self.present else 'away'} on frames {self.first} to {self.last}"
        return Draft(f"Mark person {person.number} {where}", self.first, [change])


class DismissSlip(_OnPerson):
    """Say that a keyframe which was flagged as a likely slip is right."""

    type: Literal["dismiss_slip"]
    frame: Number

    def draft(self, session: Session, clip: ClipRow, author: str) -> Draft:
        self._person(session, clip)
        change = self._hidden(NO_SLIP, _frames(clip, self.frame, self.frame), True)
        return Draft(f"Mark frame {self.frame} as no slip", self.frame, [change])


class AddPerson(Strict):
    type: Literal["add_person"]

    def draft(self, session: Session, clip: ClipRow, author: str) -> Draft:
        person = add_person(
            session, clip, deleted=True
        )  # the logged change brings them in, so that undo can remove them
        change = {"what": "person", "person": person.id, "field": "deleted", "after": False}
        return Draft(f"Add person {person.number}", None, [change])


class DeletePerson(_OnPerson):
    type: Literal["delete_person"]

    def draft(self, session: Session, clip: ClipRow, author: str) -> Draft:
        change = {"what": "person", "person": self.person, "field": "deleted", "after": True}
        return Draft(f"Delete person {self._person(session, clip).number}", None, [change])


class SetClip(Strict):
    """Rename the clip, change its stride, or move it to or from the bin."""

    type: Literal["set_clip"]
    name: Name | None = None
    stride: Stride | None = None
    deleted: bool | None = None

    def draft(self, session: Session, clip: ClipRow, author: str) -> Draft:
        fields = self.model_dump(exclude={"type"}, exclude_none=True)
        captions = {
            "name": f"Rename to {self.name}",
            "stride": f"Set the stride to {self.stride}",
            "deleted": "Delete the clip" if self.deleted else "Bring the clip back",
        }
        changes = [{"what": "clip", "field": field, "after": value} for field, value in fields.items()]
        return Draft("; ".join(captions[field] for field in fields), None, changes)


class Reverse(Strict):
    """Undo the author's latest edit, or redo what they last undid."""

    type: Literal["undo", "redo"]

    def draft(self, session: Session, clip: ClipRow, author: str) -> Draft:
        return log.reversal(session, clip, author, self.type)


class Restore(Strict):
    """Put the clip as it was after a revision. For a revision that lost a conflict, apply it after all."""

    type: Literal["restore"]
    revision: Number

    def draft(self, session: Session, clip: ClipRow, author: str) -> Draft:
        edit = session.get(Edit, self.revision)
        if edit is None or edit.clip_id != clip.id:
            raise InputError(f"{clip.name}: it has no revision {self.revision}")
        if edit.kind == "conflict":
            return Draft(edit.caption, edit.frame, net_effect(edit.changes))
        return Draft(
            f"Go back to revision {edit.revision}", edit.frame, log.changes_back_to(session, clip, edit.revision)
        )


Operation = (
    Label
    | Accept
    | Clear
    | Swap
    | Reject
    | Presence
    | DismissSlip
    | AddPerson
    | DeletePerson
    | SetClip
    | Reverse
    | Restore
)


def _stored(x: float, y: float, state: int, origin: str, author: str) -> list[Any]:
    return [None, None, ABSENT, origin, author] if state == ABSENT else [x, y, state, origin, author]


def _frames(clip: ClipRow, first: int, last: int) -> range:
    if not first <= last < clip.frames:
        asked = f"frame {first}" if first == last else f"frames {first} to {last}"
        raise InputError(f"{clip.name}: it has no {asked}; its frames are 0 to {clip.frames - 1}")
    return range(first, last + 1)


def _joint_names(clip: ClipRow, joint_ids: list[int]) -> dict[int, str]:
    names = {joint_id: name.replace("_", " ") for joint_id, name in clip.skeleton.joints}
    if unknown := set(joint_ids) - names.keys():
        raise InputError(f"{clip.name}: its skeleton has no joint with id {min(unknown)}")
    return {joint_id: names[joint_id] for joint_id in joint_ids}
