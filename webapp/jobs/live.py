"""Keeping the propagated layer fresh: the frames beside an edit at once, and the rest when the labeller pauses."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from sqlalchemy import select
from sqlalchemy.exc import NoResultFound
from sqlalchemy.orm import Session

from posecore.errors import InputError
from posecore.poses import Poses, Track
from posecore.progress import Progress, no_progress
from posecore.propagate import neighbouring_frames, propagate_frames, stale_frames
from posecore.video import ClipCache
from webapp.failures import explain
from webapp.jobs import Inbox
from webapp.jobs.preloading import Preloaded
from webapp.pauses import keep_pauses_short, release_memory
from webapp.store import ranges
from webapp.store.clips import people_of
from webapp.store.layers import DUE, differing_rows, pause_propagation, save_propagated
from webapp.store.project import Project
from webapp.store.runs import frames_of, runs_of
from webapp.store.sighted import sighted_values
from webapp.store.skeletons import as_skeleton
from webapp.store.tables import ClipRow, Job, Person, Summary
from webapp.store.values import away, guide_values, human_labels

_PAUSE_SECONDS = 0.7
"""How long after an edit the far frames wait, so that they are not in the way of the next edit's near ones."""
_DRAG_SECONDS = 2.0
"""How long they wait for an edit that was announced."""
_TRIM_SECONDS, _FORGET_SECONDS = 3, 120
_PIECE = 60
"""Frames that are worked out and stored at a time."""
_CROWD = 4
_PEOPLE_KEPT = 32
_EDITS_TOLD_APART = 8
"""With more separate edits than this waiting, all between the first and the last is taken as stale."""
_WAITING = select(Person).where(DUE).order_by(Person.stale_since.desc()).limit(100)


class _Interrupted(Exception):
    pass


@dataclass
class _Inputs:
    """A person's labels and guide, kept between edits so that only changed blocks are read again."""

    keys: Track
    gone: np.ndarray
    guide: Track
    sighted: Track
    guide_runs: tuple[int, ...]
    version: int = -1


class Propagator:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._videos = ClipCache(2)
        self._preloaded: Preloaded | None = None
        self._inputs: dict[int, _Inputs] = {}

    def close(self) -> None:
        """Let go of all that is kept between edits. It can be used again."""
        self._videos.close()
        self._preloaded, self._inputs = None, {}

    def prepare(self, person_id: int, frame: int, progress: Progress = no_progress) -> None:
        """Read all that the first `step` after an edit of this frame will need."""
        with self._project.read() as session:
            person = session.get_one(Person, person_id)
            clip, inputs = person.clip, self._read_inputs(session, person)
        near = _urgent_frames(clip, inputs, frame)
        self._video(clip).hold(range(max(near.start - 1, 0), min(near.stop + 1, clip.frames)), progress)

    def _video(self, clip: ClipRow) -> Preloaded:
        video = self._videos.get(self._project.media(clip.media)).quick
        if self._preloaded is None or self._preloaded.video is not video:
            self._preloaded = Preloaded(video)
        return self._preloaded

    def step(self, person_id: int, progress: Progress = no_progress) -> int:
        """Recompute the most urgent piece of a person's stale frames. Returns how many were stale before it."""
        with self._project.read() as session:
            person = session.get_one(Person, person_id)
            if not person.edited and not person.stale:
                return 0
            clip, absent, inputs = person.clip, away(person), self._read_inputs(session, person)
        frames, stale = _plan(person, inputs)
        present = ranges.without([[0, clip.frames - 1]], absent)
        pieces = [
            self._fill(clip, inputs, stay, range(first, last + 1), progress)
            for stay in present
            for first, last in ranges.common([stay], [[frames[0], frames[-1]]])
        ]
        poses = Poses.empty(inputs.keys.skeleton, len(frames))
        said = np.zeros(poses.state.shape, bool)
        for part, filled, speaks in pieces:
            rows = slice(part.start - frames.start, part.stop - frames.start)
            poses[rows], said[rows] = filled, speaks
        left = ranges.without(stale, ranges.union([[frames[0], frames[-1]]], absent))
        with self._project.read() as session:
            news = differing_rows(session, session.get_one(Person, person_id), frames, poses, said)
        frames, poses, said = frames[news], poses[news], said[news]
        with self._project.write() as session:
            save_propagated(session, session.get_one(Person, person_id), person.inputs, frames, poses, said, left)
        return sum(last + 1 - first for first, last in stale)

    def _fill(
        self, clip: ClipRow, inputs: _Inputs, stay: list[int], frames: range, progress: Progress
    ) -> tuple[range, Poses, np.ndarray]:
        """Some frames of one stay of the person."""
        keys, gone = labels_of_stay(inputs.keys, inputs.gone, stay)
        labelled = keys.state.any(axis=0) | gone.any(axis=0)
        if labelled.any():
            guide = inputs.guide if inputs.guide.state.any() else None
            video, sighted = self._video(clip), inputs.sighted
            poses = propagate_frames(video, keys, frames, guide, gone=gone, sighted=sighted, progress=progress)
        else:
            poses = Poses.empty(keys.skeleton, len(frames))
        # The layer is silent on a joint with no label, and where it would only repeat the guide.
        return frames, poses, labelled & (poses.xy != inputs.guide.xy[frames.start : frames.stop]).any(axis=-1)

    def _read_inputs(self, session: Session, person: Person) -> _Inputs:
        clip, skeleton = person.clip, as_skeleton(person.clip.skeleton)
        guide_runs = tuple(run.id for layer, run in runs_of(session, person).items() if layer != "propagated")
        inputs = self._inputs.pop(person.id, None)
        if inputs and (inputs.guide_runs, inputs.keys.skeleton, len(inputs.keys)) == (
            guide_runs,
            skeleton,
            clip.frames,
        ):
            newer = select(Summary.block).where(Summary.person_id == person.id, Summary.version > inputs.version)
            blocks = ranges.union([[block, block] for block in session.scalars(newer)], [])
            changed = [frames_of(range(first, last + 1), clip.frames) for first, last in blocks]
        else:
            keys, guide = Track.empty(skeleton, clip.frames), Track.empty(skeleton, clip.frames)
            inputs, changed = (
                _Inputs(keys, keys.state.astype(bool), guide, guide.copy(), guide_runs),
                [range(clip.frames)],
            )
        for frames in changed:
            rows, labels = slice(frames.start, frames.stop), human_labels(session, person, frames)
            inputs.keys[rows], inputs.gone[rows] = labels.poses, labels.gone
            inputs.guide[rows] = guide_values(session, person, frames)
            inputs.sighted[rows] = sighted_values(session, person, frames)
        inputs.version = clip.version
        self._inputs[person.id] = inputs
        if len(self._inputs) > _PEOPLE_KEPT:
            del self._inputs[next(iter(self._inputs))]
        return inputs


def labels_of_stay(keys: Track, gone: np.ndarray, stay: list[int]) -> tuple[Track, np.ndarray]:
    """A stay is filled from its own labels alone: nobody is followed through their absence."""
    inside = ranges.mask([stay], range(len(keys)))[:, None]
    if keys.state[~inside[:, 0]].any():
        keys = replace(keys, xy=np.where(inside[..., None], keys.xy, np.nan), state=keys.state * inside)
    return keys, gone & inside


def _plan(person: Person, inputs: _Inputs) -> tuple[range, ranges.Ranges]:
    """The frames to work out next, and all that are stale."""
    keys, gone, clip = inputs.keys, inputs.gone, person.clip
    stale, focus = person.stale, clip.last_frame
    if person.edited:
        few = len(person.edited) <= _EDITS_TOLD_APART
        for first, last in person.edited if few else [[person.edited[0][0], person.edited[-1][1]]]:
            reached = [stale_frames(keys, frame, gone, removed=range(len(keys.skeleton))) for frame in {first, last}]
            stale = ranges.union(stale, [[first, last], *([r.start, r.stop - 1] for r in reached if r)])
        if ranges.common(person.edited, [[focus, focus]]):
            return _urgent_frames(clip, inputs, focus), stale
    first, last = min(stale, key=lambda piece: max(piece[0] - focus, focus - piece[1]))
    start = min(max(focus, first), last)
    # Far from any keyframe, a piece is reached only by following from one, so pieces grow with that distance.
    size = max(_PIECE, int(np.abs(np.flatnonzero(keys.present) - start).min(initial=clip.frames)))
    if start == last:
        return range(max(first, last + 1 - size), last + 1), stale
    return range(start, min(start + size, last + 1)), stale


def _urgent_frames(clip: ClipRow, inputs: _Inputs, edited: int) -> range:
    near = neighbouring_frames(inputs.keys, edited, inputs.gone)
    open_ended = not (inputs.keys.state[edited + 1 :].any() or inputs.gone[edited + 1 :].any())
    # Past the last keyframe the labeller goes to the next one, so its first guess is what is urgent.
    return range(near.start, min(edited + clip.stride + 1, clip.frames) if open_ended else near.stop)


def serve_edits(project: Project, inbox: Inbox) -> None:
    """The `live` worker's whole life. A note in its inbox is the person and frame that are about to be edited."""
    _warm_up()
    keep_pauses_short()
    propagator, expected_until = Propagator(project), 0.0
    while True:
        inbox.woken.clear()
        person = _most_urgent(project)
        with suppress(_Interrupted):
            if person and person.edited:
                expected_until = 0.0
                _step(project, propagator, person, _give_way(project, inbox, person))
            elif inbox.notes:
                expected_until = time.time() + _DRAG_SECONDS
                person_id, frame = inbox.notes.pop()
                with suppress(InputError, OSError, NoResultFound):  # the edit's own step will report it
                    propagator.prepare(person_id, frame, _give_way(project, inbox, None))
            elif person is None or person.stale_since is None:
                _rest(inbox, propagator)
            elif 0 < (wait := max(person.stale_since + _PAUSE_SECONDS, expected_until) - time.time()) <= _DRAG_SECONDS:
                inbox.woken.wait(wait)
            else:
                _step(project, propagator, person, _give_way(project, inbox, person))


def _rest(inbox: Inbox, propagator: Propagator) -> None:
    """Wait to be woken, and hold less memory the longer that takes."""
    if not inbox.woken.wait(_TRIM_SECONDS):
        release_memory()
        if not inbox.woken.wait(_FORGET_SECONDS):
            propagator.close()
            release_memory()
            inbox.woken.wait()


def _step(project: Project, propagator: Propagator, person: Person, progress: Progress) -> None:
    try:
        propagator.step(person.id, progress)
    except _Interrupted:
        raise
    except Exception as error:
        with project.write() as session:
            if still_there := session.get(Person, person.id):  # the bin may have been emptied
                pause_propagation(session, still_there, explain(error))


def _most_urgent(project: Project) -> Person | None:
    with project.read() as session:
        people = session.scalars(_WAITING).all()
    edited = [person for person in people if person.edited]
    if len({person.clip_id for person in edited}) >= _CROWD:
        _yield_to_the_server()
    return next(iter(edited or people), None)


@cache
def _yield_to_the_server() -> None:
    """A team's edits can keep this worker busy without end, and their saves matter more."""
    if hasattr(os, "nice"):
        os.nice(7)


def _give_way(project: Project, inbox: Inbox, served: Person | None) -> Progress:
    """Stops work as soon as a newer edit needs it more. All but the frames beside an edit also stop for a note."""

    def check(done: int, total: int) -> None:
        if inbox.notes and not (served and served.edited):
            raise _Interrupted
        if inbox.woken.is_set():
            inbox.woken.clear()
            if served and served.edited:  # another person's edit waits, or in a busy team nobody's would be finished
                with project.read() as session:
                    overtaken = session.scalar(select(Person.inputs).filter_by(id=served.id)) != served.inputs
            else:
                overtaken = bool((person := _most_urgent(project)) and person.edited)
            if overtaken:
                raise _Interrupted

    return check


def _warm_up() -> None:
    """Load the compiled kernels while the page opens, and not during the first edit."""
    from posecore.sample import sample_clip

    clip, track = sample_clip(frames=3)
    track[[1]] = Poses.empty(track.skeleton, 1)
    propagate_frames(clip, track, range(1, 2))


def settle(project: Project, clip_id: int, progress: Progress) -> None:
    """Leave no frame of the clip stale."""
    with project.read() as session:
        clip = session.get_one(ClipRow, clip_id)
        people = people_of(session, clip)
    propagator = Propagator(project)
    try:
        for index, person in enumerate(people):
            while stale := propagator.step(person.id):
                progress((index + 1) * clip.frames - stale, len(people) * clip.frames)
    finally:
        propagator.close()


def run_propagate(project: Project, job: Job, progress: Progress) -> None:
    """What retrying a failed propagation does."""
    if job.clip_id is not None:
        settle(project, job.clip_id, progress)
