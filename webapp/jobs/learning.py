"""Learning a part model from the project's reviewed frames, and fetching the network."""

import secrets
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
from sqlalchemy.orm import Session

from posecore.detect import blazepose
from posecore.errors import InputError
from posecore.files import replacing
from posecore.poses import Image, Poses, PoseSet
from posecore.progress import Progress
from posecore.train.own_clips import Chooser, LabelledClip, to_hold_out, train_and_compare
from posecore.video import StoredClip
from webapp.jobs.trackers import model_path, settled_or_chosen, usual_tracker
from webapp.store import models
from webapp.store.clips import all_clips, people_of
from webapp.store.project import Project
from webapp.store.skeletons import as_skeleton
from webapp.store.tables import ClipRow, Job, SkeletonRow
from webapp.store.values import human_labels

_MOST_POSES = 50_000
"""Read from the project in all, which is several times what the trainer takes."""


def run_download(project: Project, job: Job, progress: Progress) -> None:
    blazepose.download(progress)


def run_learn(project: Project, job: Job, progress: Progress) -> dict[str, Any]:
    return asdict(learn(project, job.settings["skeleton"], job.settings["steps"], progress))


def learn(project: Project, skeleton_id: int, steps: int, progress: Progress) -> models.Learnt:
    """Train and try a model, and record the outcome. The model is kept only if it is better, and is not yet in use."""
    with project.read() as session:
        skeleton = session.get_one(SkeletonRow, skeleton_id)
        rows = [clip for clip in all_clips(session) if clip.skeleton_id == skeleton_id and clip.reviewed]
        allowance = _MOST_POSES // max(len(rows), 1) + 1
        clips = {row.id: _reviewed(project, session, row, allowance) for row in rows}
        clips = {clip_id: clip for clip_id, clip in clips.items() if len(clip.labels.poses)}
        old, present = models.learnt(session, skeleton, "in_use"), _present(project, session, skeleton)
    unseen = [clip_id for clip_id in clips if not old or clip_id not in old.learnt_from]
    if len(clips) < 2 or not unseen:
        raise InputError(
            f"{skeleton.name}: learning needs reviewed frames in two clips or more, "
            "since the new model is tried on a clip that no model has learnt from"
        )
    held_out = to_hold_out(unseen, len(clips))
    learnt_from = [clip_id for clip_id in clips if clip_id not in held_out]
    contest = train_and_compare([clips[i] for i in learnt_from], [clips[i] for i in held_out], present, steps, progress)
    progress(1, 1)  # the last chance to cancel
    file = f"{secrets.token_hex(8)}.npz" if contest.won else None
    if file:
        with replacing(model_path(project, file)) as scratch, scratch.open("wb") as stream:
            contest.model.save(stream)
    outcome = models.Learnt(
        file,
        joints=[joint for joint in skeleton.joints if joint[1] in contest.model.joints.joints],
        learnt_from=learnt_from,
        held_out=held_out,
        poses=sum(len(clips[i].labels.poses) for i in learnt_from),
        points=len(contest.new),
        old_pck=round(100 * float(contest.old.mean()), 1),
        new_pck=round(100 * float(contest.new.mean()), 1),
    )
    with project.write() as session:
        models.set_learnt(session, skeleton, "latest", outcome)
    return outcome


def _present(project: Project, session: Session, skeleton: SkeletonRow) -> Chooser | None:
    """What tracks this skeleton's new clips now."""
    model = models.learnt(session, skeleton, "in_use")
    if not (model or models.is_human(skeleton)):
        return None
    return partial(settled_or_chosen, usual_tracker(project, session, model))


def _reviewed(project: Project, session: Session, clip: ClipRow, allowance: int) -> LabelledClip:
    """The reviewed poses, on at most `allowance` evenly spaced frames."""
    pieces, frames, people = [], [], []
    for person in people_of(session, clip):
        reviewed = human_labels(session, person, range(clip.frames)).reviewed
        at = np.flatnonzero(reviewed.present)
        pieces.append(reviewed[at])
        frames += at.tolist()
        people += [person.number] * len(at)
    labelled = np.unique(np.array(frames, int))
    kept = labelled[:: len(labelled) // allowance + 1]
    rows = np.flatnonzero(np.isin(frames, kept))
    poses = PoseSet(
        [Image("", clip.width, clip.height, frame) for frame in kept.tolist()],
        Poses.join(as_skeleton(clip.skeleton), pieces)[rows],
        np.searchsorted(kept, frames)[rows],
        np.array(people, int)[rows],
        clip.skeleton.name,
    )
    return LabelledClip(poses, partial(StoredClip, project.media(clip.media)))
