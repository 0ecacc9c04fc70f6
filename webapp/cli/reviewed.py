"""A project's reviewed frames, as the trainer of T-CDBN's dynamics takes them."""

from functools import partial
from pathlib import Path

from posecore.train.tcdbn import Motion
from posecore.video import StoredClip
from webapp.store.clips import all_clips, people_of
from webapp.store.project import Project
from webapp.store.values import human_labels


def reviewed_clips(folder: Path) -> list[Motion]:
    motions = []
    with Project(folder) as project, project.read() as session:
        for clip in (clip for clip in all_clips(session) if clip.reviewed):
            for person in people_of(session, clip):
                poses = human_labels(session, person, range(clip.frames)).reviewed
                motions.append(Motion(poses, clip.fps, partial(StoredClip, project.media(clip.media))))
    return motions
