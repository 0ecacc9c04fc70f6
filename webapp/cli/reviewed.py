"""A project's reviewed frames, as the trainer of T-CDBN's dynamics takes them."""

from functools import partial
from pathlib import Path

import numpy as np

from posecore.poses import Track
from posecore.train.tcdbn import Motion
from posecore.video import StoredClip
from webapp.store.clips import all_clips, people_of
from webapp.store.postgres import NOTE
from webapp.store.project import Project
from webapp.store.sqlite import DATABASE
from webapp.store.values import human_labels


def is_project(path: Path) -> bool:
    return (path / DATABASE).exists() or (path / NOTE).exists()


def reviewed_clips(folder: Path) -> list[Motion]:
    motions = []
    with Project(folder) as project, project.read() as session:
        for clip in (clip for clip in all_clips(session) if clip.reviewed):
            for person in people_of(session, clip):
                labels = human_labels(session, person, range(clip.frames))
                labels.poses[np.flatnonzero(~labels.given.all(axis=1))] = Track.empty(labels.poses.skeleton, 1)
                motions.append(Motion(labels.poses, clip.fps, partial(StoredClip, project.media(clip.media))))
    return motions
