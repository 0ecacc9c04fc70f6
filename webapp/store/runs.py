"""Machine results, stored as blocks of arrays so that reading a frame costs the same in a clip of any length."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sqlalchemy import bindparam, delete, insert, select
from sqlalchemy.orm import Session

from posecore.poses import ABSENT, Poses
from posecore.skeleton import Skeleton
from webapp.store.skeletons import as_skeleton, shared_skeleton
from webapp.store.tables import BLOCK, Person, Run, RunBlock

LAYERS = ("tracked", "imported", "corrected", "propagated")
"""From the weakest to the strongest."""

_SILENT = 255
"""The stored state of a joint about which the run says nothing; ABSENT is a claim that it is not there."""

# Building a statement takes longer than running it, and every save and step runs these.
_COMPLETE_RUNS = select(Run).filter_by(person_id=bindparam("person"), complete=True).order_by(Run.id)
_BLOCKS = select(RunBlock.block, RunBlock.data).where(
    RunBlock.run_id == bindparam("run"), RunBlock.block.between(bindparam("first"), bindparam("last"))
)


def blocks_of(frames: range) -> range:
    return range(frames.start // BLOCK, (frames.stop - 1) // BLOCK + 1)


def frames_of(blocks: range, clip_frames: int) -> range:
    return range(blocks.start * BLOCK, min(blocks.stop * BLOCK, clip_frames))


def runs_of(session: Session, person: Person) -> dict[str, Run]:
    """The newest complete run of each layer."""
    return {run.layer: run for run in session.scalars(_COMPLETE_RUNS, {"person": person.id})}


def new_run(
    session: Session,
    person: Person,
    layer: str,
    skeleton: Skeleton,
    *,
    complete: bool,
    settings: Mapping[str, Any],
    made_from: Mapping[str, Any],
) -> Run:
    names = {str(joint_id): name for joint_id, name in person.clip.joints}
    run = Run(
        person_id=person.id,
        layer=layer,
        complete=complete,
        skeleton={"name": skeleton.name, "joints": skeleton.joints, "bones": skeleton.bones, "names": names},
        settings=dict(settings),
        made_from=dict(made_from),
    )
    session.add(run)
    session.flush()
    return run


def read_run(session: Session, run: Run, frames: range) -> Poses:
    """The run's poses, in its own skeleton."""
    return read_said(session, run, frames)[0]


def read_layer(session: Session, person: Person, run: Run, frames: range) -> tuple[Poses, np.ndarray]:
    """The run's poses in the clip's skeleton, and (frames, joints) where it has something to say."""
    poses, said = read_said(session, run, frames)
    skeleton = as_skeleton(person.clip.skeleton)
    names = tuple(run.skeleton["names"].get(str(joint), name) for joint, name in person.clip.joints)
    if poses.skeleton.joints != names:
        poses = poses.as_skeleton(Skeleton(skeleton.name, names))
        said = poses.state != ABSENT
    return Poses(skeleton, poses.xy, poses.state, poses.score, poses.pose_score, poses.part_size), said


def write_run(session: Session, run: Run, frames: range, poses: Poses, said: np.ndarray | None = None) -> None:
    """Replace those frames of the run. Unless `said` tells otherwise, it is silent on its absent joints."""
    blocks = blocks_of(frames)
    records = _records(session, run, blocks)
    part = records[frames.start - blocks.start * BLOCK :][: len(frames)]
    for name in ("xy", "score", "pose_score", "part_size"):
        part[name] = getattr(poses, name)
    part["state"] = np.where(poses.state != ABSENT if said is None else said, poses.state, _SILENT)
    session.execute(delete(RunBlock).where(RunBlock.run_id == run.id, RunBlock.block.between(blocks[0], blocks[-1])))
    rows = [
        {"run_id": run.id, "block": block, "data": data.tobytes()}
        for block, data in zip(blocks, records.reshape(-1, BLOCK), strict=True)
        if (data["state"] != _SILENT).any()
    ]
    if rows:
        session.execute(insert(RunBlock), rows)


def read_said(session: Session, run: Run, frames: range) -> tuple[Poses, np.ndarray]:
    """The run's poses in its own skeleton, and (frames, joints) where it has something to say."""
    blocks = blocks_of(frames)
    part = _records(session, run, blocks)[frames.start - blocks.start * BLOCK :][: len(frames)]
    said = part["state"] != _SILENT
    skeleton = shared_skeleton(
        run.skeleton["name"], tuple(run.skeleton["joints"]), tuple((a, b) for a, b in run.skeleton["bones"])
    )
    poses = Poses(
        skeleton,
        xy=part["xy"].astype(float),
        state=part["state"] * said,
        score=part["score"].astype(float),
        pose_score=part["pose_score"].astype(float),
        part_size=part["part_size"].astype(float),
    )
    return poses, said


def _records(session: Session, run: Run, blocks: range) -> np.ndarray:
    """A record a frame, for whole blocks. This layout is the stored format."""
    joints = len(run.skeleton["joints"])
    layout = np.dtype(
        [
            ("xy", "<f4", (joints, 2)),
            ("score", "<f4", (joints,)),
            ("pose_score", "<f4"),
            ("part_size", "<f4"),
            ("state", "u1", (joints,)),
        ]
    )
    records = np.full((len(blocks), BLOCK), np.array((np.nan, 0, np.nan, np.nan, _SILENT), layout))
    for block, data in session.connection().execute(_BLOCKS, {"run": run.id, "first": blocks[0], "last": blocks[-1]}):
        records[block - blocks.start] = np.frombuffer(data, layout)
    return records.reshape(-1)
