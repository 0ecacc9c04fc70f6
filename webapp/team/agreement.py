"""A blind pass against its clip."""

from typing import Any

import numpy as np
from sqlalchemy.orm import Session

from posecore.metrics.agreement import agreement
from posecore.poses import ABSENT, Poses
from webapp.store.clips import people_of
from webapp.store.tables import ClipRow, Person
from webapp.store.values import PLACED, human_labels

_WORST_SHOWN = 10


def agreement_of(session: Session, first: ClipRow, second: ClipRow) -> dict[str, Any]:
    people = [people_of(session, clip) for clip in (first, second)]
    if not all(people):
        return {"oks": None, "poses": 0, "unpaired": 0, "unmoved": 0.0, "joints": [], "worst": []}
    ours, theirs = ([_reviewed(session, person) for person in side] for side in people)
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
            for place, (_, name) in enumerate(first.skeleton.joints)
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


def _reviewed(session: Session, person: Person) -> tuple[Poses, np.ndarray]:
    """Their poses whose joints are all a human's, and (frames, joints) which points were accepted unmoved."""
    labels = human_labels(session, person, range(person.clip.frames))
    partial = ~labels.given.all(axis=1)
    labels.poses.xy[partial], labels.poses.state[partial] = np.nan, ABSENT
    return labels.poses, (labels.origin != PLACED) & (labels.poses.state != ABSENT)
