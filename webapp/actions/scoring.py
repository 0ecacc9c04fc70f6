"""A project's layers against its labels. A layer that learnt from them is scored by its held-out twin."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy.orm import Session

from posecore.metrics import Paired, Report, hidden_in_turn, pair_tracks, score
from posecore.metrics.pairing import limb_joints
from posecore.poses import ABSENT, VISIBLE, Track
from posecore.progress import Progress, between, no_progress
from webapp.actions.clip_names import distinct_names
from webapp.store.clips import people_of
from webapp.store.models import noun
from webapp.store.runs import LAYERS, read_layer, runs_of
from webapp.store.tables import ClipRow, Person, Run
from webapp.store.values import NO_SLIP, ORIGINS, Labels, human_labels

_READING = 0.85
"""About what share of a report's time goes to reading and pairing."""


def twin_of(layer: str) -> str:
    """The name of the run that holds, on each labelled frame, what the layer makes of it without that label."""
    return f"held_out_{layer}"


@dataclass(frozen=True)
class Subject:
    """One person's labels, and the runs to score against them."""

    person: Person
    labels: Labels
    runs: dict[str, Run]

    @classmethod
    def read(cls, session: Session, person: Person) -> "Subject":
        frames = range(person.clip.frames)
        labels, runs = human_labels(session, person, frames), dict(runs_of(session, person))
        if "imported" in runs:
            # What came in beside a file's labels, such as a neck estimated from them, is no answer to those labels.
            answered = read_layer(session, person, runs["imported"], frames)[1] & (labels.poses.state != ABSENT)
            if not answered[:, limb_joints(labels.poses.skeleton)].any():
                del runs["imported"]
        return cls(person, labels, runs)

    @property
    def learners(self) -> list[str]:
        """The layers that have seen labels. Propagation counts even before its first result is stored."""
        corrected = self.runs.get("corrected")
        return [*(["corrected"] if corrected and corrected.made_from.get("labels") else []), "propagated"]

    @property
    def started_from(self) -> list[int]:
        """The keyframes that told the tracker whom to follow. Every layer leans on it, so none is scored there."""
        seen = self.runs["tracked"].made_from.get("keyframes", []) if "tracked" in self.runs else []
        return sorted({frame for frame in seen if self.labels.poses.present[frame]})

    @property
    def folds(self) -> list[np.ndarray]:
        return hidden_in_turn(self.labels.poses.present, self.person.clip.stride)

    @property
    def inputs(self) -> dict[str, Any]:
        """What the twins follow from. One that was made from anything else is out of date."""
        runs = [run.id for layer, run in self.runs.items() if layer in LAYERS and layer != "propagated"]
        hidden = {key: frames for key, frames in self.person.hidden.items() if key != NO_SLIP}
        clip = self.person.clip
        return {
            "labels": self.labels.digest(),
            "runs": runs,
            "hidden": hidden,
            "stride": clip.stride,
            "trim": clip.trim,
        }

    @property
    def waiting(self) -> list[str]:
        """The learners without an up-to-date twin."""
        inputs = self.inputs
        twins = {layer: self.runs.get(twin_of(layer)) for layer in self.learners}
        return [layer for layer, twin in twins.items() if twin is None or twin.made_from != inputs]


@dataclass(frozen=True)
class ProjectScores:
    report: Report
    tracks: dict[str, dict[str, Any]]
    """By the report's name for a person in a clip: `clip`, `person`, the keyframes that the tracker `started_from`,
    and the layers that are `held_out`, are `waiting` for that, or have `too_few_keyframes` for it."""

    def as_dict(self) -> dict[str, Any]:
        return self.report.as_dict() | {"tracks": self.tracks}


def to_hold_out(session: Session, clips: Sequence[ClipRow]) -> list[int]:
    """The ids of the people from the first who is waiting to be held out. Reading the others is left to the job."""
    people = [person for clip in clips for person in people_of(session, clip)]
    for place, person in enumerate(people):
        if (subject := Subject.read(session, person)).waiting and subject.folds:
            return [person.id for person in people[place:]]
    return []


def score_clips(session: Session, clips: Sequence[ClipRow], progress: Progress = no_progress) -> ProjectScores:
    """Each labelled person is scored on the layers that they have."""
    paired, tracks = [], {}
    names = distinct_names(clips)
    for done, clip in enumerate(clips):
        between(progress, 0, _READING)(done, len(clips))
        people = people_of(session, clip)
        for person in people:
            subject = Subject.read(session, person)
            if not subject.labels.poses.present.any():
                continue
            name = names[clip.id] + f", {noun(clip)} {person.number}" * (len(people) > 1)
            unscored = subject.waiting
            paired.append(_pair(session, subject, name, unscored))
            tracks[name] = {
                "clip": clip.id,
                "person": person.id,
                "held_out": [layer for layer in subject.learners if layer not in unscored],
                "started_from": subject.started_from,
                "waiting": unscored if subject.folds else [],
                "too_few_keyframes": [] if subject.folds else unscored,
            }
    return ProjectScores(score(paired, LAYERS), tracks)


def _pair(session: Session, subject: Subject, name: str, unscored: list[str]) -> Paired:
    person, labels = subject.person, subject.labels
    truth, layers, unmoved = labels.poses.copy(), {}, {}
    truth[subject.started_from] = Track.empty(truth.skeleton, 1)
    for layer in LAYERS:
        run = subject.runs.get(twin_of(layer) if layer in subject.learners else layer)
        if run is not None and layer not in unscored:
            layers[layer] = {person.number: read_layer(session, person, run, range(person.clip.frames))[0]}
            unmoved[layer] = int(((labels.origin == ORIGINS[layer]) & (truth.state == VISIBLE)).sum())
    return pair_tracks(name, {person.number: truth}, layers, unmoved)
