"""What the routes of clips, poses and jobs answer."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from webapp.api.openapi.team_answers import Assignment, Comment, Two
from webapp.store.inputs import Layer

Place = Two[float | None]


class Nothing(BaseModel):
    pass


class Failure(BaseModel):
    message: str


class Job(BaseModel):
    id: int
    kind: str
    caption: str
    status: Literal["queued", "running", "done", "failed", "cancelled"]
    progress: float = Field(description="From 0 to 1.")
    error: str | None
    result: dict[str, Any] | None
    clip: int | None


class Edit(BaseModel):
    revision: int
    kind: Literal["edit", "undo", "redo", "conflict"]
    caption: str
    frame: int | None
    author: str
    created_at: float


class Receipt(BaseModel):
    edit: Edit | None = Field(description="Null if nothing changed.")
    version: int


class History(BaseModel):
    edits: list[Edit]


class NamedJoint(BaseModel):
    id: int
    name: str


class Skeleton(BaseModel):
    name: str
    joints: list[NamedJoint]
    bones: list[Two[int]] = Field(description="Pairs of places in `joints`.")
    mirror_pairs: list[Two[int]] = Field(description="Places in `joints`, left then right.")


class Clip(BaseModel):
    id: int
    name: str
    media: str
    width: int
    height: int
    frames: int
    fps: float
    stride: int
    trim: Two[int]
    deleted: bool
    blind_pass_of: int | None
    reviewed: int = Field(description="Poses whose joints are all a person's.")
    keyframes: int
    keyframes_done: int
    last_frame: int
    edited_at: float | None
    skeleton: str
    noun: Literal["person", "subject"] = Field(description="What to call those in it, by its skeleton.")
    doubt: float = Field(description="How many joints are expected to be wrong.")
    assignment: Assignment | None


class ClipCounts(BaseModel):
    kept: int
    binned: int
    found: int = Field(description="How many match the query, whatever its `limit`.")


class NamedClip(BaseModel):
    id: int
    name: str


class UsedSkeleton(Skeleton):
    clips: int = Field(description="How many of the caller's clips have it.")


class Neighbours(BaseModel):
    older: int | None
    newer: int | None


class Project(BaseModel):
    name: str
    clips: list[Clip]
    counts: ClipCounts
    latest: NamedClip | None = Field(description="The caller's clip that was edited last.")
    skeletons: list[UsedSkeleton]
    jobs: list[Job]


class Run(BaseModel):
    run: int
    settings: dict[str, Any]
    from_labels: bool


class LayerValues(BaseModel):
    xy: list[list[Place]]
    rejected: list[list[bool]]
    parts: list[list[Place]]
    part_size: list[float | None]


class Values(BaseModel):
    """Each by frame, then by joint."""

    xy: list[list[Place]]
    state: list[list[Literal[0, 1, 2]]]
    score: list[list[float]]
    source: list[list[int]] = Field(description="Places in `sources`.")
    layers: dict[Layer, LayerValues]


class Block(BaseModel):
    block: int
    version: int
    marks: str = Field(description="A digit a frame: 0 no pose, 1 the machine's, 2 partly fixed, 3 accepted, 4 fixed.")
    doubts: list[int] = Field(description="Expected wrong joints in each frame, in tenths.")
    poses: Values | None = Field(None, description="Only for the `blocks` that were asked for.")


class Person(BaseModel):
    id: int
    number: int
    away: list[Two[int]]
    stale: list[Two[int]]
    propagating: bool
    neighbours_pending: bool
    layers: dict[Layer, Run]
    summaries: list[Block]


class ClipState(Clip):
    version: int
    block: int = Field(description="The frames in a block.")
    revision: int
    body: Skeleton
    detectable: bool
    people: list[Person]
    jobs: list[Job]
    comments: list[Comment]
    undo: Edit | None
    redo: Edit | None


class Times(BaseModel):
    times: list[float]


class Poses(BaseModel):
    first: int
    version: int
    revision: int
    sources: list[str]
    joints: list[int]
    people: dict[str, Values] = Field(description="By person id.")


class Finding(BaseModel):
    clip: int
    clip_name: str
    person: int
    person_number: int
    frame: int
    joints: list[int]


class Suggestion(Finding):
    gain: float


class Slip(Finding):
    kind: str
    message: str


class Queue(BaseModel):
    expected_wrong: float
    suggestions: list[Suggestion]
    slips: list[Slip]


class ScoredTrack(BaseModel):
    clip: int
    person: int
    held_out: list[Layer]
    started_from: list[int]
    waiting: list[Layer]
    too_few_keyframes: list[Layer]


class Report(BaseModel):
    message: str | None = Field(description="Why nothing can be scored, if so.")
    labelled_points: int
    handed_back: int
    layers: dict[Layer, dict[str, Any]] = Field(description="Each layer's scores, as in `report.json`.")
    overlaps: list[float]
    pcp_taus: list[float]
    tracks: dict[str, ScoredTrack]
    job: Job | None


class PoseCounts(BaseModel):
    id: int
    name: str
    human: int
    reviewed: int
    all: int


class ExportChoices(BaseModel):
    formats: dict[str, str]
    skeletons: list[str]
    clips: list[PoseCounts]
    found: int = Field(description="How many match the query, whatever its `limit`.")
    totals: dict[Literal["clips", "human", "reviewed", "all"], int] = Field(
        description="Whatever `search` and `limit`."
    )
    approved_clips: int


class Upload(BaseModel):
    upload: str


class Received(BaseModel):
    bytes: int


class Question(BaseModel):
    option: str
    message: str
    choices: list[str]


class ImportedTrack(BaseModel):
    track: int
    poses: int
    to: int | Literal["new", "skip"]


class ImportPreview(BaseModel):
    """With a `question`, it has only what could be worked out before that came up."""

    question: Question | None
    format: str = ""
    read: dict[Literal["poses", "points"], int] = {}
    joints: list[Two[str | None]] = Field([], description="Each joint of the file, and the clip's for it.")
    clip_joints: list[str] = []
    notes: list[str] = []
    kind: str = ""
    frames: dict[Literal["first", "last", "count"], int] = {}
    labels: int = 0
    predictions: int = 0
    conflicts: int = 0
    people: list[ImportedTrack] = []
    clip_people: list[int] = []


class Imported(ImportPreview):
    edit: Edit | None


class VideoState(BaseModel):
    trouble: str | None


class Learnt(BaseModel):
    file: str | None
    joints: list[Two[int | str]]
    learnt_from: list[int]
    held_out: list[int]
    poses: int
    points: int
    old_pck: float
    new_pck: float


class SkeletonModels(BaseModel):
    name: str
    human: bool
    reviewed_clips: int
    reviewed_poses: int
    latest: Learnt | None
    in_use: Learnt | None


class Models(BaseModel):
    detectors: list[str]
    detector: str | None
    network: dict[Literal["runtime", "installed"], bool]
    skeletons: list[SkeletonModels]
    jobs: list[Job]


class LiveTracker(BaseModel):
    live: str
    body: Skeleton


class LivePose(BaseModel):
    joints: dict[str, list[float]] | None = Field(description="By name: x, y and its chance.")
    tracker: str
