"""Running the layers that learn from labels again, with each keyframe hidden in turn."""

from dataclasses import replace

import numpy as np

from posecore.poses import ABSENT, Track
from posecore.progress import Progress, share
from posecore.propagate import propagate_frames
from posecore.video import Clip, StoredClip
from webapp.actions.scoring import Subject, twin_of
from webapp.jobs.live import labels_of_stay
from webapp.jobs.trackers import tracker_of
from webapp.jobs.tracking import corrected
from webapp.store import ranges
from webapp.store.layers import save_layer
from webapp.store.project import Project
from webapp.store.runs import read_run
from webapp.store.sighted import sighted_values
from webapp.store.tables import Job, Person
from webapp.store.values import away, machine_values, rejected


def run_score(project: Project, job: Job, progress: Progress) -> None:
    people = job.settings["people"]
    for index, person_id in enumerate(people):
        _hold_out(project, person_id, share(progress, index, len(people)))


def _hold_out(project: Project, person_id: int, progress: Progress) -> None:
    with project.read() as session:
        if (person := session.get(Person, person_id)) is None:  # the bin was emptied meanwhile
            return
        subject = Subject.read(session, person)
        clip, frames, folds = person.clip, range(person.clip.frames), subject.folds
        if not (subject.waiting and folds):
            return
        unlearnt = machine_values(session, person, frames, set(subject.runs) - set(subject.learners)).poses
        tracked = read_run(session, subject.runs["tracked"], frames) if "corrected" in subject.learners else None
        passed_over, sighted = rejected(person, "corrected", frames), sighted_values(session, person, frames)
        stays = ranges.without([[0, clip.frames - 1]], away(person))
    skeleton = subject.labels.poses.skeleton
    detector = None if tracked is None else tracker_of(project, subject.runs["tracked"]).load()
    twins = {layer: Track.empty(skeleton, clip.frames) for layer in subject.learners}
    with StoredClip(project.media(clip.media)) as video:
        for number, hidden in enumerate(folds):
            part = share(progress, number, len(folds))
            keys, guide = subject.labels.poses.copy(), unlearnt
            keys[hidden] = Track.empty(skeleton, int(hidden.sum()))
            gone = subject.labels.gone & ~hidden[:, None]
            if tracked is not None and detector is not None:
                # Propagation leans on the correction, so it must lean on one that has not seen the hidden labels.
                settings = subject.runs["corrected"].settings
                correction = corrected(video, clip, detector, tracked, keys, progress=share(part, 0, 2), **settings)
                correction = correction.as_skeleton(skeleton)
                twins["corrected"][hidden] = correction[hidden]
                guide, part = _laid_over(unlearnt, correction, ~passed_over), share(part, 1, 2)
            twins["propagated"][hidden] = _propagated(video.quick, keys, gone, guide, sighted, hidden, stays, part)[
                hidden
            ]
    for layer, twin in twins.items():
        save_layer(project, person_id, twin_of(layer), twin, settings={}, made_from=subject.inputs)


def _propagated(
    video: Clip,
    keys: Track,
    gone: np.ndarray,
    guide: Track,
    sighted: Track,
    hidden: np.ndarray,
    stays: ranges.Ranges,
    progress: Progress,
) -> Track:
    """The hidden frames. As in the editor, each stay of the person is filled from its own labels alone."""
    filled, hints = guide.copy(), guide if guide.present.any() else None
    wanted = ranges.union([[frame, frame] for frame in np.flatnonzero(hidden).tolist()], [])
    for number, stay in enumerate(stays):
        own, own_gone = labels_of_stay(keys, gone, stay)
        pieces = ranges.common([stay], wanted) if own.present.any() else []
        for done, (first, last) in enumerate(pieces):
            part = share(share(progress, number, len(stays)), done, len(pieces))
            frames = range(first, last + 1)
            filled[first : last + 1] = propagate_frames(
                video, own, frames, hints, gone=own_gone, sighted=sighted, progress=part
            )
    return filled


def _laid_over(below: Track, layer: Track, allowed: np.ndarray) -> Track:
    taken = allowed & (layer.state != ABSENT)
    return replace(
        below,
        xy=np.where(taken[..., None], layer.xy, below.xy),
        state=np.where(taken, layer.state, below.state),
        score=np.where(taken, layer.score, below.score),
    )
