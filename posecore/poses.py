"""Poses as arrays: a person along a clip (`Track`), and the contents of a pose file (`PoseSet`).

Coordinates are pixels of the upright full-size frame, with (0, 0) at the centre of the first pixel.
Left and right are the person's own. An absent joint has NaN coordinates and a score of 0.
"""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from posecore.errors import InputError
from posecore.skeleton import Skeleton, joint_weights

ABSENT, OCCLUDED, VISIBLE = 0, 1, 2


@dataclass(frozen=True, eq=False)
class Poses:
    """Rows of poses of one skeleton."""

    skeleton: Skeleton
    xy: np.ndarray
    """(rows, joints, 2) float64."""
    state: np.ndarray
    """(rows, joints) uint8: ABSENT, OCCLUDED or VISIBLE."""
    score: np.ndarray
    """(rows, joints) from 0 to 1; higher is surer."""
    pose_score: np.ndarray
    """(rows,) on the scale of whatever made the pose; NaN if nothing did."""
    part_size: np.ndarray
    """(rows,) the side of a part model's boxes in pixels; NaN without one."""

    @classmethod
    def empty(cls, skeleton: Skeleton, rows: int) -> Self:
        """Rows in which every joint is absent, to be filled in place."""
        shape = (rows, len(skeleton))
        return cls(
            skeleton,
            xy=np.full((*shape, 2), np.nan),
            state=np.zeros(shape, np.uint8),
            score=np.zeros(shape),
            pose_score=np.full(rows, np.nan),
            part_size=np.full(rows, np.nan),
        )

    @classmethod
    def join(cls, skeleton: Skeleton, pieces: Sequence["Poses"]) -> Self:
        """The rows of all pieces, in order."""
        pieces = [cls.empty(skeleton, 0), *pieces]
        return cls(skeleton, *(np.concatenate([getattr(piece, name) for piece in pieces]) for name in _ARRAYS))

    def __len__(self) -> int:
        return len(self.xy)

    def __getitem__(self, rows: slice | np.ndarray | list[int]) -> Self:
        return replace(self, **{name: getattr(self, name)[rows] for name in _ARRAYS})

    def __setitem__(self, rows: slice | np.ndarray | list[int], poses: "Poses") -> None:
        for name in _ARRAYS:
            getattr(self, name)[rows] = getattr(poses, name)

    def copy(self) -> Self:
        return self[np.arange(len(self))]

    @property
    def present(self) -> np.ndarray:
        """(rows,) whether the row has any joint."""
        return np.asarray(self.state.any(axis=1))

    def with_labels(self, labels: "Poses") -> Self:
        """A copy in which every joint that `labels` has is theirs, and sure."""
        poses, given = self.copy(), labels.state != ABSENT
        poses.xy[given], poses.state[given], poses.score[given] = labels.xy[given], labels.state[given], 1
        return poses

    def as_skeleton(self, target: Skeleton) -> Self:
        """The same poses on another skeleton. Joints match by name; those that cannot be derived are absent."""
        weights = joint_weights(self.skeleton, target)
        mapped = self.empty(target, len(self))
        blended = np.count_nonzero(weights, axis=1)
        same, own = np.flatnonzero(blended == 1), np.nonzero(weights[blended == 1])[1]
        for name in "xy", "state", "score":
            getattr(mapped, name)[:, same] = getattr(self, name)[:, own]
        for joint in np.flatnonzero(blended > 1):
            used = np.flatnonzero(weights[joint])
            mapped.xy[:, joint] = weights[joint, used] @ self.xy[:, used]
            mapped.state[:, joint] = self.state[:, used].min(axis=1)
            mapped.score[:, joint] = self.score[:, used].min(axis=1)
        mapped.pose_score[:], mapped.part_size[:] = self.pose_score, self.part_size
        return mapped


_ARRAYS: list[Any] = [field.name for field in fields(Poses)][1:]

Track = Poses
"""One person in one clip: row N is frame N, with every joint absent while the person is away."""


def torso_sizes(skeleton: Skeleton, xy: np.ndarray) -> np.ndarray:
    """For xy of (..., joints, 2): mean distance from shoulder to opposite hip, else 0.4 of the pose's longer side."""
    ends = [
        (skeleton.index(f"{a}_shoulder"), skeleton.index(f"{b}_hip")) for a, b in (("left", "right"), ("right", "left"))
    ]
    diagonals = [np.linalg.norm(xy[..., a, :] - xy[..., b, :], axis=-1) for a, b in ends if None not in (a, b)]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # poses with no joint give NaN
        fallback = 0.4 * np.max(np.nanmax(xy, axis=-2) - np.nanmin(xy, axis=-2), axis=-1)
        torso = np.nanmean(diagonals, axis=0) if diagonals else fallback
    return np.where(torso > 0, torso, fallback)


@dataclass(frozen=True)
class Image:
    """A still, or a frame of a clip if it has a `frame_id`."""

    file_name: str
    width: int
    height: int
    frame_id: int | None = None


@dataclass(frozen=True, eq=False)
class PoseSet:
    """What a pose file holds: images, and any number of poses in each."""

    images: Sequence[Image]
    poses: Poses
    image_index: np.ndarray
    """(poses,) each pose's place in `images`."""
    track_id: np.ndarray
    """(poses,) the person, from 1; 0 where the file does not say."""
    name: str = "The poses"
    """What error messages call this set: the file it came from."""

    @property
    def skeleton(self) -> Skeleton:
        return self.poses.skeleton

    @classmethod
    def from_tracks(cls, skeleton: Skeleton, tracks: Mapping[int, Track], frames: int, width: int, height: int) -> Self:
        """Every frame of a clip, with the tracks' poses where they are present."""
        images = [Image(f"{frame:06d}.jpg", width, height, frame) for frame in range(frames)]
        rows = {track_id: np.flatnonzero(track.present) for track_id, track in tracks.items()}
        poses = Poses.join(skeleton, [tracks[track_id][present] for track_id, present in rows.items()])
        image_index = np.concatenate([np.zeros(0, int), *rows.values()])
        track_id = np.repeat(np.array(list(rows), int), [len(present) for present in rows.values()])
        order = np.lexsort((track_id, image_index))
        return cls(images, poses[order], image_index[order], track_id[order])

    def tracks(self, frames: int) -> dict[int, Track]:
        """The people of a clip of that many frames, by track id. Poses without an id are taken as one person's."""
        frame_ids = [self.images[index].frame_id for index in self.image_index]
        if None in frame_ids:
            raise InputError(f"{self.name}: its images have no frame_id, so they are stills and not frames of a clip")
        at = np.array(frame_ids, int)
        if at.size and at.max() >= frames:
            raise InputError(
                f"{self.name}: it has a pose on frame {at.max()}, but the clip's last frame is {frames - 1}"
            )
        ids = np.where(self.track_id > 0, self.track_id, self.track_id.max(initial=0) + 1)
        found = {}
        for track_id in np.unique(ids):
            rows = np.flatnonzero(ids == track_id)
            seen, counts = np.unique(at[rows], return_counts=True)
            if counts.max() > 1:
                raise InputError(f"{self.name}: frame {seen[counts.argmax()]} has several poses with the same track_id")
            found[int(track_id)] = track = Track.empty(self.skeleton, frames)
            track[at[rows]] = self.poses[rows]
        return found
