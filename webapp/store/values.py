"""What a person's pose is on each frame. Screen, score and export all ask here."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import bindparam, delete, insert, select
from sqlalchemy.orm import Session

from posecore.poses import ABSENT, Poses
from webapp.store import ranges
from webapp.store.runs import LAYERS, read_layer, runs_of
from webapp.store.skeletons import as_skeleton
from webapp.store.tables import MAIN_LABELS, Label, Person

SOURCES = ("none", *LAYERS, "accepted", "placed")
NONE, ACCEPTED, PLACED = (SOURCES.index(name) for name in ("none", "accepted", "placed"))
ORIGINS = {name: index for index, name in enumerate(SOURCES)}
AWAY, NO_SLIP = "away", "no_slip"

_IN_SPAN = (
    Label.person_id == bindparam("person"),
    Label.label_set == MAIN_LABELS,
    Label.frame.between(bindparam("first"), bindparam("last")),
)
_READ_LABELS = select(Label.frame, Label.points).where(*_IN_SPAN).order_by(Label.frame)
_REMOVE_LABELS, _ADD_LABELS = delete(Label).where(*_IN_SPAN), insert(Label)


@dataclass(frozen=True)
class Labels:
    """Human labels over some frames."""

    poses: Poses
    given: np.ndarray
    """(frames, joints) whether a person has settled the joint, also as absent."""
    origin: np.ndarray
    """(frames, joints) PLACED, or the place in SOURCES of the layer that it was accepted from."""

    @property
    def gone(self) -> np.ndarray:
        """(frames, joints) the joints that a person marked as not there."""
        return self.given & (self.poses.state == ABSENT)

    @property
    def reviewed(self) -> Poses:
        """The poses whose joints are all a person's. The other rows are empty."""
        poses = self.poses.copy()
        poses[np.flatnonzero(~self.given.all(axis=1))] = Poses.empty(poses.skeleton, 1)
        return poses

    def digest(self) -> str | None:
        """Tells these labels from any others; None if they hold no point."""
        if not self.poses.present.any():
            return None
        return hashlib.sha256(np.nan_to_num(self.poses.xy).tobytes() + self.poses.state.tobytes()).hexdigest()[:16]


@dataclass(frozen=True)
class Values:
    """Current values over some frames."""

    poses: Poses
    source: np.ndarray
    """(frames, joints) each value's place in SOURCES."""

    @property
    def human(self) -> np.ndarray:
        return self.source >= ACCEPTED

    @property
    def shown_xy(self) -> np.ndarray:
        """A person's points as they were given, and the machine's to a hundredth of a pixel."""
        return np.where(self.human[..., None], self.poses.xy, self.poses.xy.round(2))


def away(person: Person) -> ranges.Ranges:
    """The frames that the person is marked away from, and those that were trimmed off the clip."""
    clip = person.clip
    return ranges.union(person.hidden.get(AWAY, []), ranges.without([[0, clip.frames - 1]], [clip.trim]))


def rejection_key(layer: str, joint_id: int) -> str:
    return f"{layer}:{joint_id}"


def rejected(person: Person, layer: str, frames: range) -> np.ndarray:
    """(frames, joints) where the layer's value is passed over."""
    keys = [rejection_key(layer, joint_id) for joint_id in person.clip.joint_ids]
    if person.hidden.keys().isdisjoint(keys):
        return np.zeros((len(frames), len(keys)), bool)
    return np.stack([ranges.mask(person.hidden.get(key, []), frames) for key in keys], axis=1)


def stored_points(session: Session, person: Person, frames: range) -> dict[int, dict[str, Any]]:
    """`Label.points` by frame, for those of `frames` that have any."""
    return dict(session.connection().execute(_READ_LABELS, _span(person, frames)).all())


def _span(person: Person, frames: range) -> dict[str, int]:
    return {"person": person.id, "first": frames.start, "last": frames.stop - 1}


def has_labels(session: Session, person: Person) -> bool:
    return session.scalar(select(Label.frame).filter_by(person_id=person.id).limit(1)) is not None


def store_points(session: Session, person: Person, frames: range, points: dict[int, dict[str, Any]]) -> None:
    """Replace what `stored_points` gives. Only a logged change may call this."""
    key = {"person_id": person.id, "label_set": MAIN_LABELS}
    session.connection().execute(_REMOVE_LABELS, _span(person, frames))
    if rows := [key | {"frame": frame, "points": by_joint} for frame, by_joint in points.items() if by_joint]:
        session.connection().execute(_ADD_LABELS, rows)


def human_labels(session: Session, person: Person, frames: range) -> Labels:
    """The labels that count: those on frames where the person is marked away are kept, but left out."""
    poses = Poses.empty(as_skeleton(person.clip.skeleton), len(frames))
    given, origin = np.zeros(poses.state.shape, bool), np.zeros(poses.state.shape, np.uint8)
    place = {str(joint_id): index for index, joint_id in enumerate(person.clip.joint_ids)}
    here = ~ranges.mask(away(person), frames)
    points = [
        (frame - frames.start, place[joint], x, y, state, ORIGINS[came_from])
        for frame, by_joint in stored_points(session, person, frames).items()
        if here[frame - frames.start]
        for joint, (x, y, state, came_from, _author) in by_joint.items()
        if joint in place
    ]
    table = np.array(points, float).reshape(-1, 6)
    at = table[:, 0].astype(int), table[:, 1].astype(int)
    poses.xy[at], poses.state[at], origin[at], given[at] = table[:, 2:4], table[:, 4], table[:, 5], True
    poses.score[:] = poses.state != ABSENT
    return Labels(poses, given, origin)


def machine_values(session: Session, person: Person, frames: range, layers: Collection[str] = LAYERS) -> Values:
    """For each joint the strongest of `layers` that speaks of it and was not rejected."""
    poses = Poses.empty(as_skeleton(person.clip.skeleton), len(frames))
    source = np.full(poses.state.shape, NONE, np.uint8)
    here = ~ranges.mask(away(person), frames)
    runs = runs_of(session, person)
    for name in reversed(LAYERS):
        if name in layers and name in runs:
            layer, said = read_layer(session, person, runs[name], frames)
            offered = said & here[:, None] & ~rejected(person, name, frames)
            taken = offered & (source == NONE)
            _lay_over(poses, layer, taken)
            source[taken] = ORIGINS[name]
            np.copyto(poses.part_size, layer.part_size, where=np.isnan(poses.part_size) & offered.any(axis=1))
            if (source[here] != NONE).all() and not np.isnan(poses.part_size[here]).any():
                break  # the weaker layers have nothing to add
    return Values(poses, source)


def guide_values(session: Session, person: Person, frames: range) -> Poses:
    """What propagation leans on: the machine's best without it."""
    return machine_values(session, person, frames, ("tracked", "imported", "corrected")).poses


def current_values(session: Session, person: Person, frames: range) -> Values:
    """Human labels, else the machine's best."""
    values, labels = machine_values(session, person, frames), human_labels(session, person, frames)
    _lay_over(values.poses, labels.poses, labels.given)
    values.source[labels.given] = np.where(labels.origin == PLACED, PLACED, ACCEPTED)[labels.given]
    return values


def _lay_over(poses: Poses, layer: Poses, where: np.ndarray) -> None:
    np.copyto(poses.xy, layer.xy, where=where[..., None])
    np.copyto(poses.state, layer.state, where=where)
    np.copyto(poses.score, layer.score, where=where)
