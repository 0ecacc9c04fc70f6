"""Importing another tool's labels, or any model's predictions, into a clip: a preview, then one edit."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
from sqlalchemy.orm import Session

from posecore.errors import InputError
from posecore.formats.dataset import ACCEPTED, UNKNOWN, Dataset, Hints, Unclear, name_parts
from posecore.formats.placing import Placing, Target, joint_targets, placed
from posecore.formats.reading import read_labels
from posecore.formats.text import no_cycle_collection
from posecore.poses import ABSENT, Poses, torso_sizes
from posecore.progress import Progress, between, no_progress
from posecore.video import StoredClip
from webapp.actions.import_request import ImportRequest
from webapp.store import log
from webapp.store.changes import Change
from webapp.store.clips import people_of
from webapp.store.imported import Arrival, label_changes, label_points, prediction_changes
from webapp.store.long_edits import POSES_A_PART, LongEdit, take_back_unfinished
from webapp.store.people_operations import newcomer
from webapp.store.project import Project
from webapp.store.skeletons import as_skeleton
from webapp.store.tables import ClipRow, Edit, Person
from webapp.store.values import current_values

MAX_PEOPLE = 200
_MAX_COORDINATE = 1e6
_SAME_PERSON = 0.6
"""Two tracks are one person's if their joints are typically within this many torsos of each other."""
_PREDICTIONS_A_LABEL = 20
"""How many predicted poses are stored in the time of one labelled one."""
_READ_OF_PREVIEW, _READ_OF_IMPORT = 0.6, 0.15
"""About what share of the time goes to reading a large file."""

_Step = tuple[int, Arrival | None]
"""A track, and some of its labels; or None for all its predictions."""


@dataclass
class LabelImport:
    """`name` is what messages and the log call the file."""

    project: Project
    clip_id: int
    path: Path
    name: str
    request: ImportRequest
    progress: Progress = no_progress

    @classmethod
    def of_upload(
        cls, project: Project, clip_id: int, upload: str, request: ImportRequest, progress: Progress = no_progress
    ) -> Self:
        if not (files := project.uploaded_files(upload)):
            raise InputError("No file was uploaded")
        if len(files) == 1:
            return cls(project, clip_id, files[0], files[0].name, request, progress)
        return cls(project, clip_id, files[0].parent, f"{files[0].name} and {len(files) - 1} more", request, progress)

    def __post_init__(self) -> None:
        self._shown: dict[str, Any] = {"question": None}
        with self.project.read() as session:
            clip = session.get_one(ClipRow, self.clip_id)
            skeleton = as_skeleton(clip.skeleton)
        with StoredClip(self.project.media(clip.media)) as video:
            self._target = Target(clip.name, skeleton, clip.frames, (clip.width, clip.height), video.files)

    @no_cycle_collection()
    def preview(self) -> dict[str, Any]:
        """What `apply` would do. With a `question`, it holds only what could be worked out before that came up."""
        try:
            arrivals = self._arrivals(between(self.progress, 0, _READ_OF_PREVIEW))
        except Unclear as asked:
            return self._shown | {"question": {"option": asked.option, "message": str(asked), "choices": asked.choices}}
        with self.project.read() as session:
            clip = session.get_one(ClipRow, self.clip_id)
            chosen = self._plan(session, clip, arrivals)
            pieces = [
                (chosen[track], piece) for track in chosen for piece in arrivals[track].labelled_pieces(POSES_A_PART)
            ]
            for done, (person, piece) in enumerate(pieces):
                between(self.progress, _READ_OF_PREVIEW, 1)(done, len(pieces))
                self._points(session, clip, person, piece, "")
        return self._shown

    @no_cycle_collection()
    def apply(self, author: str, key: str | None = None) -> tuple[Edit | None, dict[str, Any]]:
        """Make the edit; None if the clip has all of it already. Also returns the preview of what was done."""
        arrivals = self._arrivals(between(self.progress, 0, _READ_OF_IMPORT))
        take_back_unfinished(self.project, self.clip_id)  # or its labels would count as there, and later go
        with self.project.read() as session:
            chosen = self._plan(session, session.get_one(ClipRow, self.clip_id), arrivals)
        sender = log.Sender(author, "import", key or secrets.token_hex(16))
        ids = {track: person.id for track, person in chosen.items() if person}
        joining: list[Change] = []  # new people stay out of sight until the end

        def changes_of(session: Session, clip: ClipRow, steps: list[_Step]) -> list[Change]:
            if as_skeleton(clip.skeleton) != self._target.skeleton:
                raise InputError(f"{clip.name}: its skeleton was changed meanwhile; import the file again")
            changes = []
            for track, piece in steps:
                if track not in ids:
                    person, change = newcomer(session, clip)
                    ids[track] = person.id
                    joining.append(change)
                person = session.get_one(Person, ids[track])
                if piece is None:
                    changes += prediction_changes(session, person, arrivals[track], self.name)
                else:
                    changes += label_changes(person, self._points(session, clip, person, piece, author))
            return changes

        *parts, last = _turns({track: arrivals[track] for track in chosen})
        with LongEdit(self.project, sender, f"Import {name_parts(self.name)[1]}") as edit:
            for done, steps in enumerate(parts):
                between(self.progress, _READ_OF_IMPORT, 1)(done, len(parts))
                with self.project.write() as session:
                    clip = session.get_one(ClipRow, self.clip_id)
                    edit.add_part(session, clip, changes_of(session, clip, steps))
                self.project.give_way()
            with self.project.write() as session:
                clip = session.get_one(ClipRow, self.clip_id)
                changes = changes_of(session, clip, last)
                return edit.finish(session, clip, self._shown["frames"]["first"], joining + changes), self._shown

    def _arrivals(self, progress: Progress) -> dict[int, Arrival]:
        """The file's poses by track, on the clip's frames and joints."""
        request, target = self.request, self._target
        data = read_labels(self.path, Hints(target.size, request.joints, skip_replaced=True), self.name, progress)
        self._shown |= {
            "format": data.kind,
            "read": {"poses": int(data.poses.present.sum()), "points": int((data.poses.state != ABSENT).sum())},
            "joints": list(joint_targets(data.skeleton, target.skeleton, request.joint_map).items()),
            "clip_joints": target.skeleton.joints,
            "notes": data.notes,
        }
        by_name = {name for _, name in self._shown["joints"]}
        data = placed(data, target, Placing(**{each.name: getattr(request, each.name) for each in fields(Placing)}))
        if np.nanmax(np.abs(data.poses.xy)) > _MAX_COORDINATE:
            raise InputError(f"{self.name}: it has a point over a million pixels from the picture")
        if len(tracks := np.unique(data.track_id).tolist()) > MAX_PEOPLE:
            raise InputError(f"{self.name}: it has {len(tracks):,} tracks in one clip; the limit is {MAX_PEOPLE}")
        frames = np.array([image.frame_id for image in data.images])[data.image_index]
        named = np.array([joint in by_name for joint in target.skeleton.joints])
        kind, labelled = _labelled(data, request.kind, named)
        notes = list(data.notes)
        if derived := np.array(target.skeleton.joints)[~named & data.poses.state.any(axis=0)].tolist():
            notes.append(f"Estimated from other joints, and so never a label: {', '.join(derived)}.")
        if labelled.any() and not named.all():
            notes.append("The file lacks some of the clip's joints, so confirm its frames to make them reviewed.")
        self._shown |= {
            "kind": kind,
            "frames": {"first": int(frames.min()), "last": int(frames.max()), "count": len(np.unique(frames))},
            "notes": notes,
        }
        by_hand, order = ~data.by_machine & (data.source != ACCEPTED), np.argsort(frames, kind="stable")
        rows = {track: order[data.track_id[order] == track] for track in tracks}
        return {track: Arrival(frames[at], data.poses[at], labelled[at], by_hand[at]) for track, at in rows.items()}

    def _points(
        self, session: Session, clip: ClipRow, person: Person | None, piece: Arrival, author: str
    ) -> dict[int, dict[str, Any]]:
        """The labels to store, which are counted as well."""
        points, conflicts = label_points(session, person, clip.joint_ids, piece, author, self.request.overwrite)
        self._shown["labels"] += sum(point[2] != ABSENT for by_joint in points.values() for point in by_joint.values())
        self._shown["conflicts"] += conflicts
        return points

    def _plan(self, session: Session, clip: ClipRow, arrivals: dict[int, Arrival]) -> dict[int, Person | None]:
        """For each track that is taken: its person, or None for a new one."""
        people = people_of(session, clip)
        chosen = _people(session, people, arrivals, self.request)
        counts = {"labels": 0, "predictions": sum(int(arrivals[t].predicted.sum()) for t in chosen), "conflicts": 0}
        goes_to = {track: person.number if person else "new" for track, person in chosen.items()}
        self._shown |= counts | {
            "people": [{"track": t, "poses": len(a.frames), "to": goes_to.get(t, "skip")} for t, a in arrivals.items()],
            "clip_people": [person.number for person in people],
        }
        if trimmed := sum(frame not in clip.kept for track in chosen for frame in arrivals[track].frames.tolist()):
            self._shown["notes"].append(f"Poses on trimmed frames are kept, but not shown: {trimmed:,}.")
        return chosen


def _turns(arrivals: dict[int, Arrival]) -> Iterator[list[_Step]]:
    """The work, in lots that each hold the write lock for a moment. A small file makes one lot."""
    steps: list[_Step] = []
    load = 0
    for track, arrival in arrivals.items():
        predictions = (None, len(arrival.frames) // _PREDICTIONS_A_LABEL)
        pieces = ((piece, len(piece.frames)) for piece in arrival.labelled_pieces(POSES_A_PART))
        for piece, weight in (predictions, *pieces):
            if steps and load + weight > POSES_A_PART:
                yield steps
                steps, load = [], 0
            steps.append((track, piece))
            load += weight
    yield steps


def _labelled(data: Dataset, kind: str | None, named: np.ndarray) -> tuple[str, np.ndarray]:
    """What the points are taken as, and (poses, joints) those that become labels."""
    there = data.poses.state != ABSENT
    if kind is None:
        if (there & (data.source == UNKNOWN) & ~data.by_machine & named).any():
            question = f"{data.name}: say whether a person labelled these poses, or a model predicted them"
            raise Unclear(question, "kind", ["labels", "predictions"])
        human = there & ~data.by_machine & named
        kind = "marked" if human.any() and data.by_machine.any() else "labels" if human.any() else "predictions"
    if kind != "marked":
        return kind, np.broadcast_to(named & (kind == "labels"), there.shape)
    # A missing joint is settled as absent only in a pose that is all a person's.
    return kind, named & np.where(there, ~data.by_machine, ~data.by_machine.any(axis=1, keepdims=True))


def _people(
    session: Session, people: Sequence[Person], arrivals: dict[int, Arrival], request: ImportRequest
) -> dict[int, Person | None]:
    """As the user chose; else the nearest; else one who has no pose on those frames and the same number, or none."""
    free = {person.number: person for person in people}
    chosen: dict[int, Person | None] = {}
    for named, to in request.people.items():
        if named not in map(str, arrivals):
            raise InputError(f"The file has no track {named}; it has {', '.join(map(str, arrivals))}")
        if isinstance(to, int) and to not in free:
            raise InputError(f"Track {named} cannot go to person {to}, who is not in the clip or has another track")
        if to != "skip":
            chosen[int(named)] = None if to == "new" else free.pop(to)
    open_tracks = [track for track in arrivals if str(track) not in request.people]
    pairs = []
    for number, person in free.items():
        known = current_values(session, person, range(person.clip.frames)).poses
        for track in open_tracks:
            apart = _torsos_apart(arrivals[track].poses, known[arrivals[track].frames])
            if apart is None and (number == track or not known.present.any()):
                apart = _SAME_PERSON - 1e-6 * (number == track)
            if apart is not None and apart <= _SAME_PERSON:
                pairs.append((apart, track, number))
    for _, track, number in sorted(pairs):
        if track not in chosen and number in free:
            chosen[track] = free.pop(number)
    return {track: chosen.get(track) for track in arrivals if track in chosen or track in open_tracks}


def _torsos_apart(poses: Poses, others: Poses) -> float | None:
    apart = np.linalg.norm(poses.xy - others.xy, axis=2) / np.fmax(torso_sizes(poses.skeleton, poses.xy), 1)[:, None]
    return float(np.nanmedian(apart)) if np.isfinite(apart).any() else None
