"""The project's skeletons: the presets that it has used, and its own."""

from functools import lru_cache

from sqlalchemy import select
from sqlalchemy.orm import Session

from posecore.errors import InputError
from posecore.skeleton import PRESETS, Skeleton
from webapp.store.tables import SkeletonRow

shared_skeleton = lru_cache(64)(Skeleton)
"""A skeleton works out its mirror pairs and the like once, which helps only if every request gets the same one."""


def as_skeleton(row: SkeletonRow) -> Skeleton:
    place = {joint_id: index for index, (joint_id, _) in enumerate(row.joints)}
    return shared_skeleton(
        row.name, tuple(name for _, name in row.joints), tuple((place[a], place[b]) for a, b in row.bones)
    )


def as_row(skeleton: Skeleton) -> SkeletonRow:
    return SkeletonRow(
        name=skeleton.name,
        joints=[[index + 1, joint] for index, joint in enumerate(skeleton.joints)],
        bones=[[a + 1, b + 1] for a, b in skeleton.bones],
        retired=[],
    )


def all_skeletons(session: Session) -> dict[str, SkeletonRow]:
    """Every skeleton that a clip can be given, by name. The presets among them are not stored yet."""
    presets = {name: as_row(skeleton) for name, skeleton in PRESETS.items()}
    return presets | {row.name: row for row in session.scalars(select(SkeletonRow).order_by(SkeletonRow.id))}


def skeleton_named(session: Session, name: str) -> SkeletonRow:
    """The project's skeleton of that name. A preset is copied in when it is first used."""
    known = all_skeletons(session)
    if name not in known:
        raise InputError(f"{name}: there is no such skeleton; choose one of {', '.join(known)}")
    session.add(known[name])
    session.flush()
    return known[name]
