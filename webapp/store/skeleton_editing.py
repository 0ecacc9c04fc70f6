"""Defining a skeleton, and changing one that clips use."""

from itertools import count

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from posecore.errors import InputError
from posecore.skeleton import plain_name
from webapp.store import summaries
from webapp.store.inputs import MAX_JOINTS, Name, Number, Pair, Strict
from webapp.store.joint_book import put_on_skeleton
from webapp.store.layers import mark_stale
from webapp.store.project import Project
from webapp.store.skeletons import all_skeletons, skeleton_named
from webapp.store.tables import ClipRow, Person, SettingRow, SkeletonRow

_UNFINISHED = "skeleton.unfinished"
"""The setting that lists the people whom `finish_changes` has yet to reach. It outlives a crash."""


class Joint(Strict):
    name: Name
    id: Number | None = Field(None, description="The joint that this one continues, with its labels.")


class Definition(Strict):
    name: Name
    joints: list[Joint] = Field(min_length=1, max_length=MAX_JOINTS)
    bones: list[Pair] = Field([], max_length=4 * MAX_JOINTS, description="Pairs of places in `joints`, from 0.")
    replaces: Name | None = Field(None, description="The skeleton to change. Without it, a new one is made.")


def save_skeleton(session: Session, definition: Definition) -> SkeletonRow:
    """No label is touched: labels name joints by id, and a removed joint gets its id back when its name returns.

    If it replaces one, call `finish_changes` once it is committed.
    """
    _check(session, definition)
    row = skeleton_named(session, definition.replaces) if definition.replaces else SkeletonRow(joints=[], retired=[])
    known = dict([*row.retired, *row.joints])
    continued = [joint.id for joint in definition.joints if joint.id in known]
    if len(set(continued)) < len(continued):
        raise InputError(f"{definition.name}: two of its joints have the same id")
    spare = {plain_name(name): joint_id for joint_id, name in known.items() if joint_id not in continued}
    fresh = count(max(known, default=0) + 1)
    ids = [j.id if j.id in known else spare.get(plain_name(j.name)) or next(fresh) for j in definition.joints]
    row.name = definition.name
    row.joints = [[joint_id, joint.name] for joint_id, joint in zip(ids, definition.joints, strict=True)]
    row.retired = [[joint_id, name] for joint_id, name in known.items() if joint_id not in ids]
    row.bones = [[ids[a], ids[b]] for a, b in {frozenset(bone): bone for bone in definition.bones}.values()]
    session.add(row)
    session.flush()
    for clip in session.scalars(select(ClipRow).filter_by(skeleton_id=row.id)).all():
        put_on_skeleton(session, clip, row)
    people = session.scalars(select(Person).join(ClipRow).where(ClipRow.skeleton_id == row.id)).all()
    for person in people:
        person.inputs += 1  # a propagation that is under way has the old joints
    if people:
        waiting = session.get(SettingRow, _UNFINISHED)
        due = {person.id for person in people}.union(waiting.value["people"] if waiting else ())
        session.merge(SettingRow(name=_UNFINISHED, value={"people": sorted(due)}))
    return row


def finish_changes(project: Project) -> None:
    """Bring the timelines and counts of changed skeletons up to date, a person a turn, so that edits get through."""
    with project.read() as session:
        waiting = session.get(SettingRow, _UNFINISHED)
    while waiting:
        with project.write() as session:
            if (waiting := session.get(SettingRow, _UNFINISHED)) is None:
                return
            *rest, last = waiting.value["people"]
            if person := session.get(Person, last):
                mark_stale(session, person)
                summaries.refresh(session, person, range(person.clip.frames))
            waiting.value = {"people": rest}
            if not rest:
                session.delete(waiting)
                return
        project.give_way()


def _check(session: Session, definition: Definition) -> None:
    name, joints = definition.name, definition.joints
    if name != definition.replaces and name in all_skeletons(session):
        raise InputError(f"{name}: there is a skeleton of that name already")
    names = [plain_name(joint.name) for joint in joints]
    if twice := next((joint.name for joint in joints if names.count(plain_name(joint.name)) > 1), None):
        raise InputError(f"{name}: it has two joints called {twice}")
    if any(a == b or max(a, b) >= len(joints) for a, b in definition.bones):
        raise InputError(f"{name}: a bone must join two of its joints")
