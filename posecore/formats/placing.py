"""Laying a file's poses on one clip: which of its clips, on which frames, at what scale, and as which joints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from posecore.errors import InputError
from posecore.formats.dataset import Dataset, Unclear, frame_picture, name_parts, number_in_name, stem_of
from posecore.formats.identities import with_track_ids
from posecore.formats.unnamed import is_numbered, which_joints
from posecore.skeleton import Skeleton


@dataclass(frozen=True)
class Target:
    name: str
    skeleton: Skeleton
    frames: int
    size: tuple[int, int]
    files: Sequence[str] = ()
    """The frames' file names, if the clip is made of pictures."""


@dataclass(frozen=True)
class Placing:
    """The user's answers. Where one is needed and missing, `Unclear` names it."""

    source_clip: str | None = None
    numbering: str | None = None
    offset: int = 0
    scale: str | None = None
    joint_map: Mapping[str, str] = field(default_factory=dict)
    """For a joint of the file, one of the clip, or "" for none. The rest go by name."""


def placed(data: Dataset, target: Target, placing: Placing) -> Dataset:
    """On the target's frames and skeleton, with a track id for every pose."""
    data = _one_clip(data.rows(data.poses.present), target, placing.source_clip)
    data = _scaled(data, target, placing.scale)
    frames = _frame_numbers(data, target, placing.numbering) + placing.offset
    inside = (frames >= 0) & (frames < target.frames)
    if not inside[data.image_index].any():
        span = f"frames {frames[data.image_index].min()} to {frames[data.image_index].max()}"
        raise InputError(f"{data.name}: its poses are on {span}, but {target.name} has 0 to {target.frames - 1}")
    if outside := (~inside[data.image_index]).sum():
        data = data.noting(f"Poses outside the clip's frames, 0 to {target.frames - 1}, were skipped: {outside:,}.")
    data = replace(data, images=[frame_picture(target.name, frame, target.size) for frame in frames.tolist()])
    data = data.on_images(np.intersect1d(np.flatnonzero(inside), data.image_index))
    if not data.is_video:
        raise InputError(f"{data.name}: several of its pictures fall on the same frame")
    data = _renamed(data, target.skeleton, placing.joint_map).on_skeleton(target.skeleton, guess=True)
    if not data.poses.present.any():
        raise InputError(f"{data.name}: none of its points is of a joint that {target.name} has")
    return with_track_ids(data)


def _one_clip(data: Dataset, target: Target, chosen: str | None) -> Dataset:
    clips = {clip: part for clip, part in data.by_clip().items() if len(part.poses)}
    alike = [clip for clip in clips if clip == target.name]
    alike = alike or [clip for clip in clips if stem_of(clip).casefold() == stem_of(target.name).casefold()]
    if chosen is None and (len(clips) == 1 or len(alike) == 1):
        chosen = next(iter(alike or clips))
    if chosen is None or chosen not in clips:
        raise Unclear(f"{data.name}: say which of its clips is {target.name}", "source_clip", list(clips))
    if others := len(data.poses) - len(clips[chosen].poses):
        return clips[chosen].noting(f"Only the clip {chosen} was taken. Poses of other clips: {others:,}.")
    return clips[chosen]


def _scaled(data: Dataset, target: Target, scale: str | None) -> Dataset:
    sizes = np.array([(i.width, i.height) if i.width and i.height else target.size for i in data.images])
    sizes = sizes[data.image_index]
    if (sizes == target.size).all() or scale == "no":
        return data
    if scale != "yes":
        other = sizes[(sizes != target.size).any(axis=1)][0]
        both = f"{other[0]}x{other[1]}, but {target.name} is {target.size[0]}x{target.size[1]}"
        raise Unclear(f"{data.name}: its pictures are {both}; say whether to scale the poses", "scale", ["yes", "no"])
    factor = target.size / sizes
    xy, part_size = (data.poses.xy + 0.5) * factor[:, None] - 0.5, data.poses.part_size * factor.mean(axis=1)
    return replace(data, poses=replace(data.poses, xy=xy, part_size=part_size))


def _frame_numbers(data: Dataset, target: Target, numbering: str | None) -> np.ndarray:
    """The file's own frame numbers and the clip's file names are trusted, as long as they do not disagree."""
    names = [name_parts(image.file_name)[1] for image in data.images]
    place_of = {name_parts(file)[1]: place for place, file in enumerate(target.files)}
    ways = {"frames": [image.frame_id for image in data.images], "files": [place_of.get(name) for name in names]}
    sure = {tuple(frames) for frames in ways.values() if None not in frames}
    if data.has_stills:
        numbers = [number_in_name(name) for name in names]
        in_order = sorted(range(len(names)), key=lambda place: numbers[place] or 0)
        ways["from0"], ways["from1"] = numbers, [None if number is None else number - 1 for number in numbers]
        ways["order"] = np.argsort(in_order).tolist()
    ways = {way: frames for way, frames in ways.items() if None not in frames}
    if numbering in ways:
        return np.array(ways[numbering])
    if numbering is None and len(sure) == 1:
        return np.array(sure.pop())
    raise Unclear(f"{data.name}: say which frames its pictures are, such as {names[0][:80]}", "numbering", list(ways))


def joint_targets(source: Skeleton, target: Skeleton, joint_map: Mapping[str, str]) -> dict[str, str]:
    """For each joint of a file, the target's that it is, or ""."""
    chosen = {}
    for joint, other in joint_map.items():
        own, theirs = source.index(joint), target.index(other)
        if own is None or (other and theirs is None):
            raise InputError(
                f"{joint if own is None else other}: {'the file' if own is None else 'the clip'} has no such joint"
            )
        chosen[source.joints[own]] = "" if theirs is None else target.joints[theirs]
    if twice := next((name for name in chosen.values() if name and list(chosen.values()).count(name) > 1), None):
        raise InputError(f"{twice}: two of the file's joints are mapped to it")
    by_name = {joint: "" if (at := target.index(joint)) is None else target.joints[at] for joint in source.joints}
    return {joint: "" if name in chosen.values() else name for joint, name in by_name.items()} | chosen


def _renamed(data: Dataset, target: Skeleton, joint_map: Mapping[str, str]) -> Dataset:
    """A joint that the target lacks keeps its name, as others may follow from it; one that was set aside does not."""
    targets = joint_targets(data.skeleton, target, joint_map)
    if not any(targets.values()):
        if is_numbered(data.skeleton):
            raise which_joints(data.name, data.skeleton)
        raise Unclear(f"{data.name}: none of its joints has a name of {target.name}; say which is which", "joint_map")
    names = tuple(name or joint + " (unused)" * (target.index(joint) is not None) for joint, name in targets.items())
    return replace(data, poses=replace(data.poses, skeleton=Skeleton(data.skeleton.name, names)))
