"""What a user can do to a clip. Each operation is the API's schema for it, and knows the changes it stands for."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from sqlalchemy.orm import Session

from posecore.errors import InputError
from posecore.poses import ABSENT
from webapp.store import log
from webapp.store.changes import Change
from webapp.store.inputs import MAX_JOINTS, Coordinate, Layer, Name, Number, OnPerson, Pair, Strict, Stride, frames_in
from webapp.store.joint_book import former_joints
from webapp.store.log import Draft
from webapp.store.long_edits import EXCHANGED_A_PART, POSES_A_PART
from webapp.store.people_operations import AddPerson, DeletePerson, Merge, Presence, Split, SwapIdentity, deletion
from webapp.store.runs import read_layer, runs_of
from webapp.store.skeletons import as_skeleton, skeleton_named
from webapp.store.tables import ClipRow, Edit, Person
from webapp.store.values import (
    AWAY,
    NO_SLIP,
    NONE,
    ORIGINS,
    SOURCES,
    current_values,
    rejected,
    rejection_key,
    stored_points,
)


class Point(Strict):
    joint: Number
    x: Coordinate = 0
    y: Coordinate = 0
    state: Literal[0, 1, 2] = 2
    origin: Literal["placed", "none"] | Layer = "placed"

    @model_validator(mode="after")
    def _has_a_place(self) -> Self:
        if self.state != ABSENT and not {"x", "y"} <= self.model_fields_set:
            raise ValueError("a point that is not out of frame needs x and y")
        return self


class Label(OnPerson):
    """Set points on one frame: placed by hand, or accepted as they were shown. A deleted person comes back."""

    type: Literal["label"]
    frame: Number
    points: list[Point] = Field(min_length=1, max_length=MAX_JOINTS)

    def draft(self, session: Session, clip: ClipRow, author: str) -> Draft:
        person, frames = self._person(session, clip), frames_in(clip, self.frame, self.frame)
        # A click that was on its way while the skeleton changed is kept, like the other labels of a joint that went.
        names = dict.fromkeys(former_joints(clip), "a former joint")
        names |= _joint_names(clip, [point.joint for point in self.points if point.joint not in names])
        after = {str(p.joint): _stored([p.x, p.y], p.state, p.origin, author) for p in self.points}
        placed = [point for point in self.points if point.origin == "placed"]
        changes = [deletion(person, False), _points(self.person, self.frame, after)]
        if any(point.state != ABSENT for point in placed):
            changes.append(self._hidden(AWAY, frames, False))
        what = names[placed[0].joint] if len(placed) == 1 else f"{len(placed)} joints"
        return Draft(
            f"Set {what} on frame {self.frame}" if placed else f"Confirm frame {self.frame}", self.frame, changes
        )


class _OnRange(OnPerson):
    first: Number
    last: Number
    joints: list[Number] | None = Field(None, min_length=1, max_length=MAX_JOINTS)

    def _scope(self, session: Session, clip: ClipRow) -> tuple[Person, range, dict[int, str]]:
        """The person, the frames, and the joints' ids by their place in the skeleton."""
        named = _joint_names(clip, self.joints or clip.joint_ids)
        joints = {index: str(joint) for index, joint in enumerate(clip.joint_ids) if joint in named}
        return self._person(session, clip), frames_in(clip, self.first, self.last), joints

    def _draft(self, verb: str, clip: ClipRow, changes: list[Change]) -> Draft:
        frames = f"frame {self.first}" if self.first == self.last else f"frames {self.first} to {self.last}"
        joints = f"{', '.join(_joint_names(clip, self.joints).values())} on " if self.joints else ""
        return Draft(f"{verb} {joints}{frames}", self.first, changes)


class Accept(_OnRange):
    """Freeze the current values, or one layer's that were not rejected, as human labels. Existing labels stay."""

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
            free &= ~rejected(person, self.layer, frames)
        xy, state = poses.xy.round(2).tolist(), poses.state.tolist()
        changes = [
            _points(
                self.person,
                frames[row],
                {
                    joint: _stored(xy[row][index], state[row][index], SOURCES[source[row, index]], author)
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
        return self._draft(
            "Clear", clip, [_points(self.person, frame, dict.fromkeys(joints.values())) for frame in labelled]
        )


class Swap(_OnRange):
    """Swap left and right in the labels of those frames. With no label in them, in the machine's poses."""

    type: Literal["swap"]

    def draft(self, session: Session, clip: ClipRow, author: str) -> Draft:
        person, frames, joints = self._scope(session, clip)
        pairs = [pair for pair in as_skeleton(clip.skeleton).mirror_pairs if joints.keys() & set(pair)]
        other = {a: b for pair in pairs for a, b in (pair, pair[::-1])}
        values = current_values(session, person, frames)
        labelled = values.human.any(axis=1)
        ids, xy, state = clip.joint_ids, values.shown_xy.tolist(), values.poses.state.tolist()
        unplaced, guessed = values.source == NONE, (values.source != NONE) & ~values.human

        def taken(row: int, to: int, source: int) -> list[Any] | None:
            if unplaced[row, source] and not guessed[row, to]:
                return None
            return _stored(xy[row][source], state[row][source], "placed", author)

        changes = [
            _points(self.person, frames[row], {str(ids[a]): taken(row, a, b) for a, b in other.items()})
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


class DismissSlip(OnPerson):
    """Say that a keyframe which was flagged as a likely slip is right."""

    type: Literal["dismiss_slip"]
    frame: Number

    def draft(self, session: Session, clip: ClipRow, author: str) -> Draft:
        self._person(session, clip)
        change = self._hidden(NO_SLIP, frames_in(clip, self.frame, self.frame), True)
        return Draft(f"Mark frame {self.frame} as no slip", self.frame, [change])


class SetClip(Strict):
    """Rename the clip, change its stride or its skeleton, trim it, or move it to or from the bin."""

    type: Literal["set_clip"]
    name: Name | None = None
    stride: Stride | None = None
    trim: Pair | None = None
    deleted: bool | None = None
    skeleton: Name | None = Field(
        None, description="Joints match by name. Labels of the others are kept, out of sight."
    )

    def draft(self, session: Session, clip: ClipRow, author: str) -> Draft:
        fields = self.model_dump(exclude={"type", "skeleton"}, exclude_none=True)
        if self.skeleton:
            fields["skeleton_id"] = skeleton_named(session, self.skeleton).id
        kept = frames_in(clip, *(self.trim or clip.trim))
        captions = {
            "trim": f"Trim to frames {kept[0]} to {kept[-1]}",
            "name": f"Rename to {self.name}",
            "stride": f"Set the stride to {self.stride}",
            "skeleton_id": f"Switch the skeleton to {self.skeleton}",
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
            return Draft(edit.caption, edit.frame, edit.changes)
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
    | Split
    | Merge
    | SwapIdentity
    | SetClip
    | Reverse
    | Restore
)


def is_slow_to_draft(operation: Operation, clip: ClipRow) -> bool:
    """Whether its changes may take long to work out. The `draft` of these writes nothing."""
    if isinstance(operation, Accept | Clear | Swap):
        return operation.last - operation.first >= POSES_A_PART
    return isinstance(operation, Restore) or (isinstance(operation, Merge) and clip.frames > EXCHANGED_A_PART)


def _points(person: int, frame: int, after: dict[str, Any]) -> Change:
    return {"what": "points", "person": person, "frame": frame, "after": after}


def _stored(xy: list[float], state: int, origin: str, author: str) -> list[Any]:
    return [None, None, ABSENT, origin, author] if state == ABSENT else [*xy, state, origin, author]


def _joint_names(clip: ClipRow, joint_ids: list[int]) -> dict[int, str]:
    names = {joint_id: name.replace("_", " ") for joint_id, name in clip.joints}
    if unknown := set(joint_ids) - names.keys():
        raise InputError(f"{clip.name}: its skeleton has no joint with id {min(unknown)}")
    return {joint_id: names[joint_id] for joint_id in joint_ids}
