"""The changes that put one person's poses from a file into a clip, as labels or as the imported layer."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy.orm import Session

from posecore.poses import ABSENT, Poses
from webapp.store import ranges
from webapp.store.changes import Change
from webapp.store.runs import new_run, read_layer, runs_of, write_run
from webapp.store.tables import Person
from webapp.store.values import AWAY, rejection_key, stored_points

_SAME_POINT = 0.01
"""Pixels: what rounding in a file can move a point by."""


@dataclass(frozen=True)
class Arrival:
    """One person's poses, on the clip's skeleton."""

    frames: np.ndarray
    """(poses,) rising."""
    poses: Poses
    labelled: np.ndarray
    """(poses, joints) the joints that become labels, also as absent."""
    by_hand: np.ndarray
    """(poses, joints) which of those count as placed, and not as accepted."""

    @property
    def predicted(self) -> np.ndarray:
        return ~self.labelled & (self.poses.state != ABSENT)

    def labelled_pieces(self, size: int) -> Iterator["Arrival"]:
        """The poses that hold a label, `size` at a time."""
        rows = np.flatnonzero(self.labelled.any(axis=1))
        for some in (rows[start : start + size] for start in range(0, len(rows), size)):
            yield Arrival(self.frames[some], self.poses[some], self.labelled[some], self.by_hand[some])


def label_points(
    session: Session, person: Person | None, joint_ids: list[int], arrival: Arrival, author: str, overwrite: bool
) -> tuple[dict[int, dict[str, Any]], int]:
    """The points to store by frame, and how many of the file's differ from a label that is there.

    A joint that the file lacks never erases a label.
    """
    stored = stored_points(session, person, range(arrival.frames[0], arrival.frames[-1] + 1)) if person else {}
    rows = np.flatnonzero(arrival.labelled.any(axis=1))
    columns = (arrival.poses.xy, arrival.poses.state, arrival.labelled, arrival.by_hand)
    points, differing = {}, 0
    for frame, *pose in zip(*(values[rows].tolist() for values in (arrival.frames, *columns)), strict=True):
        there, new = stored.get(frame, {}), {}
        for joint, (x, y), state, labelled, by_hand in zip(map(str, joint_ids), *pose, strict=True):
            old = there.get(joint)
            if not labelled or (old and (state == ABSENT or _same(old, x, y, state))):
                continue
            differing += old is not None
            if old is None or overwrite:
                new[joint] = [*((x, y) if state else (None, None)), state, "placed" if by_hand else "none", author]
        if new:
            points[frame] = new
    return points, differing


def _same(stored: list[Any], x: float, y: float, state: int) -> bool:
    return bool(stored[2] == state and max(abs(stored[0] - x), abs(stored[1] - y)) <= _SAME_POINT)


def label_changes(person: Person, points: dict[int, dict[str, Any]]) -> list[Change]:
    shown = [frame for frame, by_joint in points.items() if any(point[2] for point in by_joint.values())]
    changes = [{"what": "points", "person": person.id, "frame": f, "after": after} for f, after in points.items()]
    return [*changes, _hidden(person, AWAY, shown, False)]


def prediction_changes(session: Session, person: Person, arrival: Arrival, file: str) -> list[Change]:
    """Store a new imported run, which the changes switch on. Frames that it does not cover keep the earlier one's."""
    if not (rows := np.flatnonzero(arrival.predicted.any(axis=1))).size:
        return []
    whole, frames = range(person.clip.frames), arrival.frames[rows]
    if earlier := runs_of(session, person).get("imported"):
        track, said = read_layer(session, person, earlier, whole)
    else:
        track = Poses.empty(arrival.poses.skeleton, len(whole))
        said = np.zeros(track.state.shape, bool)
    # Beside labels, the file only fills gaps: an earlier model's pose stays whole, to be scored against them.
    kept = said[frames] & arrival.labelled[rows].any(axis=1, keepdims=True)
    poses, old = arrival.poses[rows], track[frames]
    poses.xy[kept], poses.state[kept], poses.score[kept] = old.xy[kept], old.state[kept], old.score[kept]
    track[frames], said[frames] = poses, arrival.predicted[rows] | kept
    track.xy[~said], track.state[~said], track.score[~said] = np.nan, ABSENT, 0
    run = new_run(session, person, "imported", track.skeleton, complete=False, settings={"file": file}, made_from={})
    write_run(session, run, whole, track, said)
    changes = [{"what": "run", "person": person.id, "key": run.id, "field": "complete", "after": True}]
    # The corrected layer is the stronger, but it refines the tracker, which the file's model is meant to replace.
    for joint_id in np.array(person.clip.joint_ids)[arrival.predicted.any(axis=0)].tolist():
        for layer, hidden in ("corrected", True), ("imported", False):
            changes.append(_hidden(person, rejection_key(layer, joint_id), frames.tolist(), hidden))
    return changes


def _hidden(person: Person, key: str, frames: list[int], hidden: bool) -> Change:
    spans = ranges.union([[frame, frame] for frame in frames], [])
    return {"what": "hidden", "person": person.id, "key": key, "ranges": spans, "after": hidden}
