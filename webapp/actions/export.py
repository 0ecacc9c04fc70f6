"""A project's current poses as a data set."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy.orm import Session

from posecore.errors import InputError
from posecore.formats.dataset import SOURCES, UNKNOWN, Dataset, frame_picture
from posecore.formats.text import no_cycle_collection
from posecore.formats.writing import Settings, write_bundle
from posecore.poses import Poses, PoseSet
from posecore.progress import Progress, between
from posecore.video import StoredClip
from webapp.actions.clip_names import distinct_names
from webapp.actions.export_request import ExportRequest, Which, chosen_clips, target_skeleton
from webapp.store import log, values
from webapp.store.clips import all_clips, people_of
from webapp.store.project import Project
from webapp.store.skeletons import as_skeleton
from webapp.store.tables import ClipRow

_READING = {True: 0.02, False: 0.3}
"""About what share of the time goes to reading the poses, with pictures to write and without."""
_SOURCE_CODES = np.array([SOURCES.index(name) if name in SOURCES else UNKNOWN for name in values.SOURCES], np.uint8)


def _counted(current: values.Values) -> dict[Which, np.ndarray]:
    """For each choice of what counts, a mask of one person's frames."""
    reviewed = current.human.all(axis=1) & current.poses.present
    placed = (current.source == values.PLACED).any(axis=1)
    return {"human": reviewed & placed, "reviewed": reviewed, "all": current.poses.present}


def export_project(project: Project, request: ExportRequest, out: Path, progress: Progress) -> dict[str, Any]:
    """Write a zip, if `out` ends in .zip, or else a new folder. Returns the manifest."""
    with project.read() as session:  # one state of all clips, however long the writing takes
        clips, names = chosen_clips(session, request), distinct_names(all_clips(session))
        target = target_skeleton(session, request)
        found, reading = {}, _READING[request.images or request.format == "mp4"]
        for done, clip in enumerate(clips):
            between(progress, 0, reading)(done, len(clips))
            found[clip] = _clip_poses(session, clip, names[clip.id], request.frames)
        revisions = {names[clip.id]: log.latest_revision(session, clip) for clip in clips}
    media = {names[clip.id]: project.media(clip.media) for clip in clips}
    by_skeleton = defaultdict(list)
    for clip, data in found.items():
        if len(data.poses):
            data = _timed(data, media[names[clip.id]])
            by_skeleton[target or data.skeleton].append(data.on_skeleton(target) if target else data)
    if not by_skeleton:
        remedy = "track or label someone first" if request.frames == "all" else "review a frame, or export everything"
        raise InputError(f"{project.folder.name}: there is no pose to export; {remedy}")
    record = {
        "frames": request.frames,
        "approved": request.approved,
        "skeleton": request.skeleton,
        "revisions": revisions,
    }
    settings = Settings(
        request.format, request.images, request.split, request.seed, lambda name: StoredClip(media[name]), record
    )
    return write_bundle(
        [Dataset.join(parts) for parts in by_skeleton.values()], out, settings, between(progress, reading, 1)
    )


@no_cycle_collection()
def _clip_poses(session: Session, clip: ClipRow, name: str, which: Which) -> Dataset:
    skeleton, left_out = as_skeleton(clip.skeleton), np.zeros(clip.frames, bool)
    poses, sources = [], [np.zeros((0, len(skeleton)), np.uint8)]
    frames, numbers = [np.zeros(0, int)], [np.zeros(0, int)]
    for person in people_of(session, clip):
        current = values.current_values(session, person, range(clip.frames))
        taken = _counted(current)[which]
        left_out |= current.poses.present & ~taken
        poses.append(replace(current.poses, xy=current.shown_xy)[taken])
        sources.append(_SOURCE_CODES[current.source[taken]])
        frames.append(np.flatnonzero(taken))
        numbers.append(np.full(taken.sum(), person.number))
    shown, image_index = np.unique(np.concatenate(frames), return_inverse=True)
    images = [frame_picture(name, frame, (clip.width, clip.height)) for frame in shown.tolist()]
    plain = PoseSet(images, Poses.join(skeleton, poses), image_index, np.concatenate(numbers), name)
    data = Dataset.of(plain, source=np.concatenate(sources), lengths={name: clip.frames})
    if partly := left_out[shown].sum():
        return data.noting(f"{name}: frames that also show someone whose pose is left out: {partly:,}.")
    return data


def _timed(data: Dataset, media: Path) -> Dataset:
    """Labels can be exported even when a linked video is gone."""
    try:
        with StoredClip(media) as video:
            times = video.times.round(6).tolist()
    except InputError as error:
        return data.noting(f"Frame times are missing. {error}.")
    return replace(data, images=[replace(image, time=times[image.frame_id]) for image in data.images])
