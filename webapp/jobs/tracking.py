"""Finding people, and the tracked and the corrected layer."""

import secrets
from collections.abc import Generator
from typing import Any

import numpy as np

from posecore.poses import Poses, Track, torso_sizes
from posecore.progress import Progress
from posecore.video import Clip, StoredClip
from webapp.jobs.running import share
from webapp.store import jobs, log
from webapp.store.clips import people_of
from webapp.store.layers import save_layer
from webapp.store.people_operations import newcomer
from webapp.store.project import Project
from webapp.store.runs import read_run, runs_of
from webapp.store.tables import ClipRow, Job, Person
from webapp.store.values import current_values, has_labels, human_labels

DETECTOR = "yang"
_SAME_PERSON = 0.6
"""Two poses are one person's if their joints are typically within this many torsos of each other."""


class KeptPart(Clip):
    """The frames of a video that its clip's trim keeps, numbered from 0."""

    def __init__(self, video: Clip, clip: ClipRow) -> None:
        self._video, self._kept = video, clip.kept
        self.width, self.height, self.fps = video.width, video.height, video.fps
        self.times = video.times[clip.kept.start : clip.kept.stop] - video.times[clip.kept.start]

    def _decode(self, start: int, stop: int) -> Generator[np.ndarray, None, None]:
        return self._video._decode(self._kept.start + start, self._kept.start + stop)

    def padded(self, track: Track) -> Track:
        """A track of this part as one of the whole video."""
        whole = Track.empty(track.skeleton, len(self._video))
        whole[self._kept.start : self._kept.stop] = track
        return whole


def run_find(project: Project, job: Job, progress: Progress) -> dict[str, Any]:
    """Add the people on a frame who have no pose there, as one edit, and have them tracked."""
    from posecore.detect import detect_people, load_detector

    frame = job.settings["frame"]
    with project.read() as session:
        media = session.get_one(ClipRow, job.clip_id).media
    with StoredClip(project.media(media)) as video:
        found = detect_people(load_detector(DETECTOR), video.read(frame), None)
    progress(1, 1)
    with project.write() as session:
        clip = session.get_one(ClipRow, job.clip_id)
        known = {p: current_values(session, p, range(frame, frame + 1)).poses for p in people_of(session, clip)}
        poses = [found[[row]] for row in range(len(found))]
        starts = [_start(frame, pose) for pose in poses if not any(_same(pose, other) for other in known.values())]
        if starts:
            untouched = [person for person in known if not (person.hidden or has_labels(session, person))]
            blank = [person for person in untouched if not (person.start or runs_of(session, person))]
            picked = dict(zip(blank, starts, strict=False))
            added = dict(newcomer(session, clip, start=start) for start in starts[len(picked) :])
            sender = log.Sender(job.settings["author"], "job", secrets.token_hex(16))
            log.commit(session, clip, sender, log.Draft(f"Find people on frame {frame}", frame, [*added.values()]))
            # People who are tracked together keep apart, so those whom nobody has worked on yet are tracked again.
            picked |= {person: _start(frame, known[person]) for person in untouched if known[person].present.any()}
            for person, start in picked.items():
                person.start = start
            jobs.enqueue_tracking(session, clip, [*picked, *added])
    return {"found": len(found), "added": len(starts)}


def _start(frame: int, pose: Poses) -> dict[str, Any]:
    low, high = np.nanmin(pose.xy[0], axis=0), np.nanmax(pose.xy[0], axis=0)
    return {"frame": frame, "box": [*low.tolist(), *(high - low).tolist()]}


def _same(found: Poses, known: Poses) -> bool:
    apart = np.linalg.norm(found.as_skeleton(known.skeleton).xy - known.xy, axis=-1)
    apart = apart[np.isfinite(apart)]
    return bool(apart.size and np.median(apart) < _SAME_PERSON * torso_sizes(found.skeleton, found.xy)[0])


def run_track(project: Project, job: Job, progress: Progress) -> None:
    """Follow each person from where they were picked, else from their labels; with neither, the most prominent."""
    from posecore.detect import load_detector
    from posecore.track import Start, track_people

    with project.read() as session:
        clip = session.get_one(ClipRow, job.clip_id)
        people = [person for person in people_of(session, clip) if person.id in job.settings["people"]]
        starts: dict[int, Start] = {}
        for person in people:
            if person.start and person.start["frame"] in clip.kept:
                starts[person.id] = Start(person.start["frame"] - clip.kept.start, tuple(person.start["box"]))
            elif (keys := human_labels(session, person, clip.kept).poses).present.any():
                starts[person.id] = Start.from_keys(keys)
    if clip.deleted or not people:
        return
    order = [*starts, *(person.id for person in people if person.id not in starts)]
    settings = {"detector": DETECTOR, "method": job.settings["method"]}
    with StoredClip(project.media(clip.media)) as video:
        part = KeptPart(video, clip)
        tracks = track_people(
            part,
            load_detector(DETECTOR),
            method=settings["method"],
            starts=list(starts.values()),
            people=len(order),
            progress=progress,
        )
    progress(1, 1)  # the last chance to cancel
    for person_id, track in zip(order, tracks, strict=False):
        save_layer(project, person_id, "tracked", part.padded(track), settings=settings, made_from={})
    with project.write() as session:
        jobs.enqueue_correction(session, clip, people)


def run_correct(project: Project, job: Job, progress: Progress) -> None:
    for index, person_id in enumerate(job.settings["people"]):
        with project.read() as session:
            person = session.get_one(Person, person_id)
            clip, run = person.clip, runs_of(session, person).get("tracked")
            if run is None or person.deleted or clip.deleted:
                continue
            tracked = read_run(session, run, range(clip.frames))
            labels = human_labels(session, person, range(clip.frames))
        if not tracked.present[clip.kept.start : clip.kept.stop].any():
            continue
        part = share(progress, index, len(job.settings["people"]))
        with StoredClip(project.media(clip.media)) as video:
            track = corrected(video, clip, tracked, labels.poses, job.settings["mode"], part)
        part(1, 1)
        made_from = {"run": run.id, "labels": labels.digest()}
        save_layer(project, person_id, "corrected", track, settings={"mode": job.settings["mode"]}, made_from=made_from)


def corrected(video: Clip, clip: ClipRow, tracked: Track, keys: Track, mode: str, progress: Progress) -> Track:
    from posecore.correct import correct_track

    part, rows = KeptPart(video, clip), slice(clip.kept.start, clip.kept.stop)
    given = keys[rows] if keys.present.any() else None
    return part.padded(correct_track(part, tracked[rows], given, mode=mode, progress=progress))
