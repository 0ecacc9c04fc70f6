"""A blind pass against its clip."""

from typing import Any

import numpy as np
from sqlalchemy.orm import Session

from posecore.metrics.agreement import agreement
from posecore.poses import ABSENT, Poses
from posecore.skeleton import Skeleton, joint_weights
from webapp.store.clips import people_of
from webapp.store.skeletons import as_skeleton
from webapp.store.tables import ClipRow, Person
from webapp.store.values import PLACED, human_labels

_WORST_SHOWN = 10


def agreement_of(session: Session, first: ClipRow, second: ClipRow) -> dict[str, Any]:
    """On the joints that both have, since the skeleton of either can be switched."""
    whole, other = as_skeleton(first.skeleton), as_skeleton(second.skeleton)
    shared = whole.subset([at for at, joint in enumerate(whole.joints) if other.index(joint) is not None], whole.name)
    people = [people_of(session, clip) for clip in (first, second)]
    if not (all(people) and shared.joints):
        return {"oks": None, "poses": 0, "unpaired": 0, "unmoved": 0.0, "joints": [], "worst": []}
    ours, theirs = ([_reviewed(session, person, shared) for person in side] for side in people)
    found = agreement([poses for poses, _ in ours], [poses for poses, _ in theirs])
    pairs = list(zip(found.frame.tolist(), found.people.tolist(), strict=True))
    compared, oks = ~np.isnan(found.similarity), found.oks
    # Where both took a machine's point as it stood, they agree without either having placed it.
    unmoved = sum(int((ours[i][1][frame] & theirs[j][1][frame]).sum()) for frame, (i, j) in pairs)
    return {
        "oks": round(float(oks.mean()), 4) if pairs else None,
        "poses": len(pairs),
        "unpaired": found.unpaired,
        "unmoved": round(unmoved / max(int(compared.sum()), 1), 4),
        "joints": [
            {"name": name, "oks": round(float(np.nanmean(found.similarity[:, place])), 4)}
            for place, name in enumerate(shared.joints)
            if compared[:, place].any()
        ],
        "worst": [
            {
                "frame": pairs[row][0],
                "people": [side[place].id for side, place in zip(people, pairs[row][1], strict=True)],
                "oks": round(float(oks[row]), 4),
            }
            for row in np.argsort(oks, kind="stable")[:_WORST_SHOWN]
        ],
    }


def _reviewed(session: Session, person: Person, shared: Skeleton) -> tuple[Poses, np.ndarray]:
    """Their reviewed poses on those joints, and (frames, joints) which points were accepted unmoved."""
    labels = human_labels(session, person, range(person.clip.frames))
    poses = labels.reviewed.as_skeleton(shared)
    origin = labels.origin[:, joint_weights(labels.poses.skeleton, shared).argmax(axis=1)]
    return poses, (origin != PLACED) & (poses.state != ABSENT)
