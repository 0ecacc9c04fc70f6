"""Finding people, and the tracked and the corrected layer."""

from typing import Any

import numpy as np
from sqlalchemy.orm import Session

from posecore.detect import Detector, detect_people
from posecore.errors import InputError
from posecore.poses import Poses, Track, torso_sizes
from posecore.progress import Progress, share
from posecore.track import Start
from posecore.video import Clip, StoredClip
from posecore.video.excerpt import Excerpt
from webapp.jobs.trackers import as_settings, settled_or_chosen, settled_tracker, tracker_of
from webapp.store import jobs, log
from webapp.store.clips import people_of
from webapp.store.layers import save_layer
from webapp.store.people_operations import newcomer
from webapp.store.project import Project
from webapp.store.runs import read_run, runs_of
from webapp.store.tables import ClipRow, Job, Person
from webapp.store.values import current_values, has_labels, human_labels

_SAME_PERSON = 0.6
"""Two poses are one person's if their joints are typically within this many torsos of each other."""

Box = tuple[float, float, float, float]


def run_find(project: Project, job: Job, progress: Progress) -> dict[str, Any]:
    """Add the people on a frame who have no pose there, as one edit, and have them tracked."""
    frame = job.settings["frame"]
    with project.read() as session:
        clip = session.get_one(ClipRow, job.clip_id)
        settled = settled_tracker(project, session, clip)
    with StoredClip(project.media(clip.media)) as video:
        tracker = settled_or_chosen(settled, Excerpt(video, range(frame, frame + 1)), ())
        found = detect_people(tracker.load(), video.read(frame), None)
    progress(1, 1)
    with project.write() as session:
        clip = session.get_one(ClipRow, job.clip_id)
        known = {p: current_values(session, p, range(frame, frame + 1)).poses for p in people_of(session, clip)}
        poses = [found[[row]] for row in range(len(found))]
        starts = [_start(frame, pose) for pose in poses if not any(_same(pose, other) for other in known.values())]
        key = f"job-{job.id}"  # the job may be run again after a crash
        if starts and not log.already_made(session, key):
            untouched = [person for person in known if not (person.hidden or has_labels(session, person))]
            blank = [person for person in untouched if not (person.start or runs_of(session, person))]
            picked = dict(zip(blank, starts, strict=False))
            added = dict(newcomer(session, clip, start=start) for start in starts[len(picked) :])
            sender = log.Sender(job.settings["author"], "job", key)
            log.commit(session, clip, sender, log.Draft(f"Find people on frame {frame}", frame, [*added.values()]))
            # People who are tracked together keep apart, so those whom nobody has worked on yet are tracked again.
            picked |= {person: _start(frame, known[person]) for person in untouched if known[person].present.any()}
            for person, start in picked.items():
                person.start = start
            jobs.hurry(session, jobs.enqueue_tracking(session, clip, [*picked, *added]), jobs.Urgency.AWAITED)
    return {"found": len(found), "added": len(starts)}


def _start(frame: int, pose: Poses) -> dict[str, Any]:
    return {"frame": frame, "box": _box(pose)}


def _box(pose: Poses) -> Box:
    (left, top), (right, bottom) = np.nanmin(pose.xy[0], axis=0).tolist(), np.nanmax(pose.xy[0], axis=0).tolist()
    return left, top, right - left, bottom - top


def _same(found: Poses, known: Poses) -> bool:
    apart = np.linalg.norm(found.as_skeleton(known.skeleton).xy - known.xy, axis=-1)
    apart = apart[np.isfinite(apart)]
    return bool(apart.size and np.median(apart) < _SAME_PERSON * torso_sizes(found.skeleton, found.xy)[0])


def run_track(project: Project, job: Job, progress: Progress) -> None:
    """Follow each person from where they were picked, else from their labels; with neither, the most prominent."""
    with project.read() as session:
        clip = session.get_one(ClipRow, job.clip_id)
        first, last = job.settings.get("frames", clip.trim)
        frames = range(max(first, clip.kept.start), min(last + 1, clip.kept.stop))
        people = [person for person in people_of(session, clip) if person.id in job.settings["people"]]
        if clip.deleted or not (people and frames):
            return
        starts = {p: start for p in people if (start := _start_of(session, p, frames, job.settings.get("start")))}
        # Whoever else is on that frame is followed too, only so that a newly picked person keeps off them.
        others = _bystanders(session, people[0], frames, starts[people[0]]) if len(people) == len(starts) == 1 else []
        settled = settled_tracker(project, session, clip, job.settings.get("detector"), job.settings["method"])
        # A gap is filled by the tracker that made the rest, as the two become one run.
        around = runs_of(session, people[0]).get("tracked") if "frames" in job.settings else None
    order = [*starts, *(person for person in people if person not in starts)]
    with StoredClip(project.media(clip.media)) as video:
        part = Excerpt(video, frames)
        settled = tracker_of(project, around) if around else settled
        tracker = settled_or_chosen(settled, part, [*starts.values()], job.settings["method"])
        settings = around.settings if around else as_settings(tracker)
        tracks = tracker.track(part, tracker.load(), [*starts.values(), *others], len(order), progress)
    progress(1, 1)  # the last chance to cancel
    found = {person: track for person, track in zip(order, tracks, strict=False) if track.present.any()}
    if not found:
        raise InputError(f"{clip.name}: nobody was found; draw a box around the person, or place the joints by hand")
    for person, track in found.items():
        whole = part.padded(track)
        seen = [frames[start.frame]] if (start := starts.get(person)) and start.pose is not None else []
        with project.read() as session:
            if "frames" in job.settings and (run := runs_of(session, person).get("tracked")):
                whole = read_run(session, run, range(clip.frames)).as_skeleton(track.skeleton)
                whole[frames.start : frames.stop] = track
                seen += run.made_from.get("keyframes", [])
        save_layer(project, person.id, "tracked", whole, settings=settings, made_from={"keyframes": seen})
    with project.write() as session:
        if (mode := tracker.correction(keyed=any(has_labels(session, person) for person in found))) != "none":
            correction = jobs.enqueue_correction(session, clip, list(found), mode)
            jobs.hurry(session, correction, min(jobs.Urgency(job.urgency), jobs.Urgency.WANTED))


def _start_of(session: Session, person: Person, frames: range, picked: dict[str, Any] | None) -> Start | None:
    if (picked := picked or person.start) and picked["frame"] in frames:
        return Start(picked["frame"] - frames.start, tuple(picked["box"]))
    keys = human_labels(session, person, frames).poses
    return Start.from_keys(keys) if keys.present.any() else None


def _bystanders(session: Session, person: Person, frames: range, start: Start) -> list[Start]:
    """Starts for the other people on the start's frame, but not for one whose pose lies on the very person picked."""
    frame, middle = frames[start.frame], np.add(start.box[:2], np.divide(start.box[2:], 2))
    poses = [
        current_values(session, other, range(frame, frame + 1)).poses
        for other in people_of(session, person.clip)
        if other is not person
    ]
    boxes = [(_box(pose), pose) for pose in poses if 2 * np.count_nonzero(pose.state) > pose.state.size]
    return [
        Start(start.frame, box, pose)
        for box, pose in boxes
        if not all(box[axis] <= middle[axis] <= box[axis] + box[axis + 2] for axis in (0, 1))
        and _on_picture(box, person.clip)
    ]


def _on_picture(box: Box, clip: ClipRow) -> bool:
    return box[0] < clip.width and box[1] < clip.height and box[0] + box[2] >= 0 and box[1] + box[3] >= 0


def run_correct(project: Project, job: Job, progress: Progress) -> None:
    mode, together = job.settings["mode"], job.settings["together"]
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
            detector = tracker_of(project, run).load()
            track = corrected(video, clip, detector, tracked, labels.poses, mode, part, together=together)
        part(1, 1)
        made_from = {"run": run.id, "labels": labels.digest()}
        settings = {"mode": mode, "together": together}
        save_layer(project, person_id, "corrected", track, settings=settings, made_from=made_from)


def corrected(
    video: Clip,
    clip: ClipRow,
    detector: Detector,
    tracked: Track,
    keys: Track,
    mode: str,
    progress: Progress,
    *,
    together: bool = True,
) -> Track:
    from posecore.correct import correct_track

    part, rows = Excerpt(video, clip.kept), slice(clip.kept.start, clip.kept.stop)
    given = keys[rows] if keys.present.any() else None
    return part.padded(
        correct_track(part, tracked[rows], given, mode=mode, together=together, detector=detector, progress=progress)
    )
