"""Switching a clip's skeleton without touching a label.

A joint of the new skeleton takes the id that the clip's labels have for the joint of that name. Any other gets an id
that the clip never used. So the log and unsent edits stay valid, and the other joints' labels only go out of sight.
"""

from itertools import count

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from posecore.skeleton import plain_name
from webapp.store.tables import ClipRow, Label, Person, Run, SkeletonRow


def put_on_skeleton(session: Session, clip: ClipRow, skeleton: SkeletonRow) -> None:
    """Give the clip another skeleton, or its own after that was changed. The caller refreshes its people."""
    if clip.joint_book or skeleton is not clip.skeleton:
        clip.joint_book = _book_with(session, clip, skeleton)
        clip.skeleton = skeleton
    people = select(Person.id).filter_by(clip_id=clip.id)
    session.execute(delete(Run).where(Run.person_id.in_(people), Run.layer == "propagated"))


def former_joints(clip: ClipRow) -> set[int]:
    """The ids of the joints that the clip has had, and has no more."""
    ever = {joint_id for own in (clip.joint_book or {}).values() for joint_id in own.values()}
    return (ever or {joint_id for joint_id, _ in clip.skeleton.retired}) - set(clip.joint_ids)


def _book_with(session: Session, clip: ClipRow, skeleton: SkeletonRow) -> dict[str, dict[str, int]]:
    left = clip.skeleton
    book = clip.joint_book or {str(left.id): {str(joint_id): joint_id for joint_id, _ in left.retired + left.joints}}

    def by_name(row: SkeletonRow) -> dict[str, int]:
        ids = book[str(row.id)]
        return {plain_name(name): ids[str(joint)] for joint, name in row.retired + row.joints if str(joint) in ids}

    known = {name: own for key in book for name, own in by_name(session.get_one(SkeletonRow, int(key))).items()}
    known |= by_name(left)
    ids = dict(book.get(str(skeleton.id), {}))
    fresh = count(max(own for each in book.values() for own in each.values()) + 1)
    for joint, name in skeleton.joints:
        earlier, namesake = ids.get(str(joint)), known.get(plain_name(name))
        # A joint that was renamed to match after a first switch does match, unless that would hide its own labels.
        if namesake and namesake not in ids.values() and not (earlier and _is_labelled(session, clip, earlier)):
            ids[str(joint)] = namesake
            if earlier:  # the log may name it, so it stays taken
                ids[f"was {earlier}"] = earlier
        elif earlier is None:
            ids[str(joint)] = next(fresh)
    return book | {str(skeleton.id): ids}


def _is_labelled(session: Session, clip: ClipRow, joint_id: int) -> bool:
    labels = select(Label.points).join(Person).where(Person.clip_id == clip.id)
    return any(str(joint_id) in points for points in session.scalars(labels).all())
