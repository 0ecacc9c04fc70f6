"""The tables. A change here needs a migration, and `project.FORMAT` set to it."""

import time
from typing import Any, ClassVar

import numpy as np
from sqlalchemy import JSON, ForeignKey, Index, MetaData
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

BLOCK = 64
"""Frames are stored, summarised and sent to the page in blocks of this many."""

MAIN_LABELS = "main"

IDS_NEVER_RETURN = {"sqlite_autoincrement": True}


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_name)s",
        }
    )
    type_annotation_map: ClassVar = {dict[str, Any]: JSON, list[Any]: JSON}


class SkeletonRow(Base):
    __tablename__ = "skeletons"
    __table_args__ = IDS_NEVER_RETURN

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    joints: Mapped[list[Any]]
    """[id, name] in file order. Labels name a joint by its id, which outlives renaming and reordering."""
    bones: Mapped[list[Any]]
    """Pairs of joint ids."""
    retired: Mapped[list[Any]]
    """[id, name] of removed joints. Their labels are kept, and their ids are given to no other."""


class ClipRow(Base):
    __tablename__ = "clips"
    __table_args__ = IDS_NEVER_RETURN

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    media: Mapped[str] = mapped_column(unique=True)
    """Its folder's name under `media/`."""
    width: Mapped[int]
    height: Mapped[int]
    frames: Mapped[int]
    fps: Mapped[float]
    skeleton_id: Mapped[int] = mapped_column(ForeignKey("skeletons.id"))
    stride: Mapped[int]
    trim: Mapped[list[Any]]
    """The first and last frame that count. Outside them everyone is away."""
    deleted: Mapped[bool] = mapped_column(default=False)
    version: Mapped[int] = mapped_column(default=0)
    """Rises whenever anything that the editor shows changes, by hand or by machine."""
    reviewed: Mapped[int] = mapped_column(default=0)
    """Poses whose joints are all a person's."""
    keyframes: Mapped[int] = mapped_column(default=0)
    """How many poses the keyframe walk asks for: one for each of its stops and each person who is there."""
    keyframes_done: Mapped[int] = mapped_column(default=0)
    doubt: Mapped[float] = mapped_column(default=0.0)
    """How many joints are expected to be wrong."""
    last_frame: Mapped[int] = mapped_column(default=0)
    """Where the latest edit was."""
    edited_at: Mapped[float | None] = mapped_column(index=True)
    created_at: Mapped[float] = mapped_column(default=time.time)
    blind_pass_of: Mapped[int | None] = mapped_column(ForeignKey("clips.id"), index=True)
    """Set for a second labeller's pass over that clip. It shares the video alone: its `media` is that clip's, `+N`."""
    joint_book: Mapped[dict[str, Any] | None]
    """None until its skeleton is switched. Then, by skeleton id and joint id, the joint's id in this clip."""
    poses: Mapped[int] = mapped_column(server_default="0", default=0)
    """Of any source."""
    fixed: Mapped[int] = mapped_column(server_default="0", default=0)
    """Reviewed poses with a joint that was placed by hand."""

    skeleton: Mapped[SkeletonRow] = relationship(lazy="joined")

    @property
    def joints(self) -> list[Any]:
        """[id, name] of its skeleton's joints, with the ids that its labels, its log and the API use."""
        if not self.joint_book:
            return self.skeleton.joints
        own = self.joint_book[str(self.skeleton.id)]
        return [[own[str(joint_id)], name] for joint_id, name in self.skeleton.joints]

    @property
    def joint_ids(self) -> list[int]:
        return [joint_id for joint_id, _ in self.joints]

    @property
    def kept(self) -> range:
        return range(self.trim[0], self.trim[1] + 1)

    def are_stops(self, frames: np.ndarray) -> np.ndarray:
        """Whether the keyframe walk stops on those frames: every `stride`th of the kept ones, and the last."""
        first, last = self.trim
        return np.asarray(
            (first <= frames) & (frames <= last) & (((frames - first) % self.stride == 0) | (frames == last))
        )


class Person(Base):
    """One track of a clip."""

    __tablename__ = "people"
    __table_args__ = IDS_NEVER_RETURN

    id: Mapped[int] = mapped_column(primary_key=True)
    clip_id: Mapped[int] = mapped_column(ForeignKey("clips.id"), index=True)
    number: Mapped[int]
    """The `track_id` of exports, from 1."""
    deleted: Mapped[bool] = mapped_column(default=False)
    start: Mapped[dict[str, Any] | None]
    """The frame and box in which the user picked them for tracking."""
    hidden: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """Frame ranges: `away` for the person's absence, `LAYER:JOINT_ID` for rejected values, `no_slip` for warnings."""
    inputs: Mapped[int] = mapped_column(default=0)
    """Rises when anything that propagation starts from changes, so that an older result can be told and dropped."""
    edited: Mapped[list[Any]] = mapped_column(default=list)
    """Frame ranges that were edited since the last propagation."""
    stale: Mapped[list[Any]] = mapped_column(default=list)
    """Frame ranges whose propagated values are out of date."""
    stale_since: Mapped[float | None] = mapped_column(index=True)
    """The time of the latest change, while `edited` or `stale` holds anything."""

    clip: Mapped[ClipRow] = relationship()


class Label(Base):
    """The human labels of one person on one frame."""

    __tablename__ = "labels"

    person_id: Mapped[int] = mapped_column(ForeignKey("people.id"), primary_key=True)
    label_set: Mapped[str] = mapped_column(primary_key=True, default=MAIN_LABELS)
    frame: Mapped[int] = mapped_column(primary_key=True)
    points: Mapped[dict[str, Any]]
    """By joint id: [x, y, state, origin, author]. The origin is `placed`, or the layer it was accepted from."""


class Run(Base):
    """One machine result for a person. A layer is its newest complete run."""

    __tablename__ = "runs"
    __table_args__ = IDS_NEVER_RETURN

    id: Mapped[int] = mapped_column(primary_key=True)
    person_id: Mapped[int] = mapped_column(ForeignKey("people.id"), index=True)
    layer: Mapped[str]
    complete: Mapped[bool]
    skeleton: Mapped[dict[str, Any]]
    """The run's own skeleton, and under `names` what the clip's joints were called when it was made."""
    settings: Mapped[dict[str, Any]]
    made_from: Mapped[dict[str, Any]]
    """`run`, the id of the run it refines; `labels`, a digest of the labels it learnt from, if any."""
    created_at: Mapped[float] = mapped_column(default=time.time)


class RunBlock(Base):
    __tablename__ = "run_blocks"

    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    block: Mapped[int] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class Summary(Base):
    """What the timeline shows of one block of a person. It follows from the tables above."""

    __tablename__ = "summaries"

    person_id: Mapped[int] = mapped_column(ForeignKey("people.id"), primary_key=True)
    block: Mapped[int] = mapped_column(primary_key=True)
    version: Mapped[int]
    """The clip's version when this block last changed."""
    marks: Mapped[str]
    """A digit a frame: a `summaries.Mark`."""
    doubts: Mapped[list[Any]]
    """Expected wrong joints in each frame, in tenths."""
    reviewed: Mapped[int]
    doubt: Mapped[float] = mapped_column(index=True)
    poses: Mapped[int] = mapped_column(server_default="0")
    fixed: Mapped[int] = mapped_column(server_default="0")


class Edit(Base):
    """One entry of the log. Rows are never changed. They go only with their clip, or as parts of an unfinished edit."""

    __tablename__ = "edits"
    __table_args__ = (Index("ix_edits_clip_id", "clip_id", "revision"), IDS_NEVER_RETURN)

    revision: Mapped[int] = mapped_column(primary_key=True)
    clip_id: Mapped[int] = mapped_column(ForeignKey("clips.id"))
    key: Mapped[str] = mapped_column(unique=True)
    """Chosen by the sender, so that an edit that is sent twice is made once."""
    author: Mapped[str]
    client: Mapped[str]
    """The tab or script that sent it."""
    kind: Mapped[str]
    """`edit`, `undo`, `redo`, `conflict` for one that is kept but was not applied, or a `part` of a long one."""
    part_of: Mapped[str | None] = mapped_column(index=True)
    """For a part, the `key` of its edit."""
    caption: Mapped[str]
    frame: Mapped[int | None]
    changes: Mapped[list[Any]] = mapped_column(deferred=True)
    below: Mapped[int | None]
    """The revision under this one on its author's undo stack; for an undo, on the redo stack."""
    opposite: Mapped[int | None]
    """The top of the other stack after this edit."""
    created_at: Mapped[float] = mapped_column(default=time.time)

    @property
    def shown(self) -> dict[str, Any]:
        """What a user is told of it."""
        return {name: getattr(self, name) for name in ("revision", "kind", "caption", "frame", "author", "created_at")}


class Job(Base):
    __tablename__ = "jobs"
    __table_args__ = (Index("ix_jobs_status", "status", "kind"), IDS_NEVER_RETURN)

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str]
    clip_id: Mapped[int | None] = mapped_column(ForeignKey("clips.id"), index=True)
    caption: Mapped[str]
    settings: Mapped[dict[str, Any]]
    status: Mapped[str] = mapped_column(default="queued")
    """`queued`, `running`, `done`, `failed` or `cancelled`."""
    urgency: Mapped[int] = mapped_column(default=0)
    """A `jobs.Urgency`."""
    progress: Mapped[float] = mapped_column(default=0.0)
    error: Mapped[str | None]
    result: Mapped[dict[str, Any] | None]
    dismissed: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[float] = mapped_column(default=time.time)
    turn: Mapped[int] = mapped_column(server_default="0", default=0)
    """Rises whenever a worker takes the job, so that one who took it earlier can tell that it is no longer theirs."""
    crashes: Mapped[int] = mapped_column(server_default="0", default=0)
    """How often its worker or server has died under it."""

    @property
    def shown(self) -> dict[str, Any]:
        """What a user is told of it."""
        names = ("id", "kind", "caption", "status", "progress", "error", "result")
        return {name: getattr(self, name) for name in names} | {"clip": self.clip_id}


class SettingRow(Base):
    """A choice that holds for the whole project."""

    __tablename__ = "settings"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[dict[str, Any]]
