"""Putting machine results into a project, and knowing when they are out of date."""

import time
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from sqlalchemy import delete
from sqlalchemy.orm import Session

from posecore.poses import Poses, Track
from webapp.store import jobs, ranges, summaries
from webapp.store.project import Project
from webapp.store.runs import LAYERS, new_run, read_said, runs_of, write_run
from webapp.store.tables import BLOCK, Job, Person, Run
from webapp.store.values import has_labels

DUE = Person.stale_since.is_not(None) & ~Person.deleted
"""The people who wait for propagation. One who is deleted, or still being imported, waits until they are there."""
_BATCH = 16 * BLOCK


def save_layer(
    project: Project,
    person_id: int,
    layer: str,
    track: Track,
    *,
    settings: Mapping[str, Any],
    made_from: Mapping[str, Any],
) -> None:
    """Replace a person's layer. It appears whole, but is written in short turns between which edits get through."""
    with project.write() as session:
        person = session.get_one(Person, person_id)
        run = new_run(session, person, layer, track.skeleton, complete=False, settings=settings, made_from=made_from)
    for frames in _batches(project, len(track)):
        with project.write() as session:
            write_run(session, run, frames, track[frames.start : frames.stop])
    with project.write() as session:
        # A correction refines one tracked run, and goes with it.
        replaced = (layer, "corrected") if layer == "tracked" else (layer,)
        session.execute(delete(Run).where(Run.person_id == person_id, Run.layer.in_(replaced), Run.id != run.id))
        session.get_one(Run, run.id).complete = True
        if layer not in LAYERS:
            return
        mark_stale(session, person := session.get_one(Person, person_id))
        timeline = _batches(project, len(track))
        summaries.refresh(session, person, next(timeline))  # for most clips that is all, so no crash can come between
    for frames in timeline:
        with project.write() as session:
            summaries.refresh(session, session.get_one(Person, person_id), frames)


def _batches(project: Project, frames: int) -> Iterator[range]:
    for start in range(0, frames, _BATCH):
        if start:
            project.give_way()
        yield range(start, min(start + _BATCH, frames))


def mark_edited(person: Person, edited: ranges.Ranges) -> None:
    """Ask for propagation around frames whose labels or guide changed."""
    person.inputs += 1
    person.edited = ranges.union(person.edited, edited)
    person.stale_since = time.time()


def mark_stale(session: Session, person: Person) -> None:
    """Ask for propagation of the whole clip, if there is anything to propagate."""
    person.inputs += 1
    if has_labels(session, person):
        person.stale = [[0, person.clip.frames - 1]]
        person.stale_since = time.time()


def differing_rows(session: Session, person: Person, frames: range, poses: Poses, said: np.ndarray) -> slice:
    """The part of a propagated result that is not stored already. Writing no more keeps edits from waiting."""
    differs = said
    if run := runs_of(session, person).get("propagated"):
        stored, was_said = read_said(session, run, frames)
        if stored.skeleton.joints == poses.skeleton.joints:
            moved = ~np.isclose(stored.xy, poses.xy, rtol=0, atol=0.002, equal_nan=True).all(axis=-1)
            changed = moved | (stored.state != poses.state) | ~np.isclose(stored.score, poses.score, atol=1e-4)
            differs = (said != was_said) | (said & changed)
    rows = np.flatnonzero(differs.any(axis=1))
    return slice(int(rows[0]), int(rows[-1]) + 1) if rows.size else slice(0)


def save_propagated(
    session: Session, person: Person, inputs: int, frames: range, poses: Poses, said: np.ndarray, stale: ranges.Ranges
) -> bool:
    """Store propagated frames and what is still `stale`, unless the `inputs` they came from have since changed."""
    if person.inputs != inputs:
        return False
    if frames:
        run = runs_of(session, person).get("propagated") or new_run(
            session, person, "propagated", poses.skeleton, complete=True, settings={}, made_from={}
        )
        write_run(session, run, frames, poses, said)
        summaries.refresh(session, person, frames)
    person.edited, person.stale = [], stale
    if not stale:
        person.stale_since = None
    person.clip.version += 1
    return True


def pause_propagation(session: Session, person: Person, error: str) -> None:
    """Report a failure, and try no more until the next edit or a retry."""
    person.stale_since = None
    jobs.dismiss_failures(session, "propagate", person.clip)
    caption = f"Filling between keyframes of {person.clip.name}"
    session.add(
        Job(kind="propagate", clip_id=person.clip_id, caption=caption, settings={}, status="failed", error=error)
    )
