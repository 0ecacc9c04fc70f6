"""The project's skeletons: the presets that it has used, and its own."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from posecore.errors import InputError
from posecore.skeleton import PRESETS, Skeleton, plain_name
from webapp.store.tables import SkeletonRow


def as_skeleton(row: SkeletonRow) -> Skeleton:
    place = {joint_id: index for index, joint_id in enumerate(row.joint_ids)}
    return Skeleton(row.name, tuple(name for _, name in row.joints), tuple((place[a], place[b]) for a, b in row.bones))


def all_skeletons(session: Session) -> dict[str, Skeleton]:
    """Every skeleton that a clip can be given, by name."""
    return PRESETS | {row.name: as_skeleton(row) for row in session.scalars(select(SkeletonRow))}


def skeleton_named(session: Session, name: str) -> SkeletonRow:
    """The project's skeleton of that name. A preset is copied in when it is first used."""
    if row := session.scalar(select(SkeletonRow).filter_by(name=name)):
        return row
    if name not in PRESETS:
        raise InputError(f"{name}: there is no such skeleton; choose one of {', '.join(all_skeletons(session))}")
    return _insert(session, PRESETS[name])


def add_skeleton(session: Session, skeleton: Skeleton) -> SkeletonRow:
    if skeleton.name in all_skeletons(session):
        raise InputError(f"{skeleton.name}: there is a skeleton of that name already")
    names = [plain_name(joint) for joint in skeleton.joints]
    if twice := next((joint for joint in skeleton.joints if names.count(plain_name(joint)) > 1), None):
        raise InputError(f"{skeleton.name}: it has two joints called {twice}")
    if any(a == b or not 0 <= min(a, b) <= max(a, b) < len(skeleton) for a, b in skeleton.bones):
        raise InputError(f"{skeleton.name}: a bone must join two of its joints")
    return _insert(session, skeleton)


def _insert(session: Session, skeleton: Skeleton) -> SkeletonRow:
    row = SkeletonRow(
        name=skeleton.name,
        joints=[[index + 1, joint] for index, joint in enumerate(skeleton.joints)],
        bones=[[a + 1, b + 1] for a, b in skeleton.bones],
    )
    session.add(row)
    session.flush()
    return row
