"""What to look at next: the frames whose fix would help most, and likely slips in a person's own keyframes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from posecore.propagate import Slip, find_slips, review_queue
from webapp.store import ranges
from webapp.store.clips import people_of
from webapp.store.runs import frames_of
from webapp.store.tables import ClipRow, Person, Summary
from webapp.store.values import NO_SLIP, current_values, human_labels

_WORTH_A_LOOK = 0.25
"""A fix that is expected to mend fewer joints than this is not offered."""
_MARGIN = 6
"""Frames read beyond a block, as a fix helps its neighbours too."""

KnownSlips = dict[int, tuple[int, list[Slip]]]
"""By person id: their `inputs` when they were last checked, and what was found."""


def suggestions(session: Session, among: ColumnElement[bool], limit: int) -> list[dict[str, Any]]:
    """The best frames of the clips that meet a condition. Only the `limit` most doubtful blocks are read."""
    doubtful = select(Person, Summary.block).join(Summary).join(ClipRow).where(~Person.deleted, among)
    blocks = defaultdict(list)
    for person, block in session.execute(doubtful.where(Summary.doubt > 0).order_by(Summary.doubt.desc()).limit(limit)):
        blocks[person].append([block, block])
    found = []
    for person, chosen in blocks.items():
        for first, last in ranges.union(chosen, []):
            inner = frames_of(range(first, last + 1), person.clip.frames)
            frames = range(max(inner.start - _MARGIN, 0), min(inner.stop + _MARGIN, person.clip.frames))
            found += [
                (item.rate, _entry(person, frames[item.frame], item.joints) | {"gain": round(item.gain, 2)})
                for item in review_queue(current_values(session, person, frames).poses, limit)
                if item.gain >= _WORTH_A_LOOK
            ]
    return [entry for _, entry in sorted(found, key=lambda pair: -pair[0])[:limit]]


def slips(session: Session, clips: Sequence[ClipRow], known: KnownSlips) -> list[dict[str, Any]]:
    """Checking reads all of a person's labels, so it is done again only for those who changed."""

    def checked(person: Person) -> list[Slip]:
        inputs, found = known.get(person.id, (-1, []))
        if inputs != person.inputs:
            found = find_slips(human_labels(session, person, range(person.clip.frames)).poses)
            known[person.id] = person.inputs, found
        return found

    return [
        _entry(person, slip.frame, slip.joints) | {"kind": slip.kind, "message": slip.message}
        for clip in clips
        for person in people_of(session, clip)
        for slip in checked(person)
        if not ranges.common(person.hidden.get(NO_SLIP, []), [[slip.frame, slip.frame]])
    ]


def _entry(person: Person, frame: int, joints: Sequence[int]) -> dict[str, Any]:
    ids = person.clip.joint_ids
    return {
        "clip": person.clip_id,
        "clip_name": person.clip.name,
        "person": person.id,
        "person_number": person.number,
        "frame": int(frame),
        "joints": [ids[joint] for joint in joints],
    }
