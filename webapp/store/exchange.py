"""Two people changing places on some frames. Splitting, merging and swapping identities all come down to this."""

import numpy as np
from sqlalchemy.orm import Session

from posecore.poses import ABSENT, Poses
from posecore.skeleton import Skeleton
from webapp.store import jobs, ranges
from webapp.store.runs import LAYERS, read_said, runs_of, write_run
from webapp.store.tables import Person, Run
from webapp.store.values import store_points, stored_points


def exchange(session: Session, a: Person, b: Person, frames: ranges.Ranges) -> None:
    """Exchange their labels, layers, absences and rejections on those frames. Doing it again undoes it."""
    span = range(frames[0][0], frames[-1][1] + 1)
    inside = ranges.mask(frames, span)
    points = {person: stored_points(session, person, span) for person in (a, b)}
    hidden = {person: person.hidden for person in (a, b)}
    for person, other in (a, b), (b, a):
        kept = {frame: own for frame, own in points[person].items() if not inside[frame - span.start]}
        taken = {frame: theirs for frame, theirs in points[other].items() if inside[frame - span.start]}
        store_points(session, person, span, kept | taken)
        mixed = {
            key: ranges.union(
                ranges.without(hidden[person].get(key, []), frames), ranges.common(hidden[other].get(key, []), frames)
            )
            for key in hidden[a] | hidden[b]
        }
        person.hidden = {key: left for key, left in mixed.items() if left}
    runs = runs_of(session, a), runs_of(session, b)
    for layer in LAYERS:
        if model := runs[0].get(layer) or runs[1].get(layer):
            first, second = (own.get(layer) or _like(session, model, p) for own, p in zip(runs, (a, b), strict=True))
            _exchange_rows(session, first, second, span, inside)
    jobs.restart(session, a.clip, ["correct"])


def _like(session: Session, model: Run, person: Person) -> Run:
    shared = {name: getattr(model, name) for name in ("layer", "complete", "skeleton", "settings", "made_from")}
    run = Run(person_id=person.id, **shared)
    session.add(run)
    session.flush()
    return run


def _exchange_rows(session: Session, first: Run, second: Run, span: range, inside: np.ndarray) -> None:
    read = [read_said(session, run, span) for run in (first, second)]
    given = [(poses[inside], said[inside]) for poses, said in read]
    for run, (poses, said), theirs in zip((first, second), read, given[::-1], strict=True):
        poses[inside], said[inside] = _on_skeleton(*theirs, poses.skeleton)
        write_run(session, run, span, poses, said)


def _on_skeleton(poses: Poses, said: np.ndarray, skeleton: Skeleton) -> tuple[Poses, np.ndarray]:
    if poses.skeleton.joints == skeleton.joints:
        return poses, said
    poses = poses.as_skeleton(skeleton)
    return poses, poses.state != ABSENT
