"""The tracked and the corrected layer."""

from posecore.poses import Track
from posecore.progress import Progress
from posecore.video import StoredClip
from webapp.jobs.running import share
from webapp.store import jobs
from webapp.store.clips import people_of
from webapp.store.layers import save_layer
from webapp.store.project import Project
from webapp.store.runs import read_run, runs_of
from webapp.store.tables import ClipRow, Job, Person
from webapp.store.values import human_labels

DETECTOR = "yang"


def run_track(project: Project, job: Job, progress: Progress) -> None:
    """Follow each person from where they were picked, else from their labels; with neither, the most prominent."""
    from posecore.detect import load_detector
    from posecore.track import Start, track_people

    with project.read() as session:
        clip = session.get_one(ClipRow, job.clip_id)
        people = [person for person in people_of(session, clip) if person.id in job.settings["people"]]
        starts: dict[int, Start] = {}
        for person in people:
            if person.start:
                starts[person.id] = Start(person.start["frame"], tuple(person.start["box"]))
            elif (keys := human_labels(session, person, range(clip.frames)).poses).present.any():
                starts[person.id] = Start.from_keys(keys)
    if clip.deleted or not people:
        return
    order = [*starts, *(person.id for person in people if person.id not in starts)]
    settings = {"detector": DETECTOR, "method": job.settings["method"]}
    with StoredClip(project.media(clip.media)) as video:
        tracks = track_people(
            video,
            load_detector(DETECTOR),
            method=settings["method"],
            starts=list(starts.values()),
            people=len(order),
            progress=progress,
        )
    progress(1, 1)  # the last chance to cancel
    for person_id, track in zip(order, tracks, strict=False):
        save_layer(project, person_id, "tracked", track, settings=settings, made_from={})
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
        if not tracked.present.any():
            continue
        part = share(progress, index, len(job.settings["people"]))
        with StoredClip(project.media(clip.media)) as video:
            track = corrected(video, tracked, labels.poses, job.settings["mode"], part)
        part(1, 1)
        made_from = {"run": run.id, "labels": labels.digest()}
        save_layer(project, person_id, "corrected", track, settings={"mode": job.settings["mode"]}, made_from=made_from)


def corrected(video: StoredClip, tracked: Track, keys: Track, mode: str, progress: Progress) -> Track:
    from posecore.correct import correct_track

    return correct_track(video, tracked, keys if keys.present.any() else None, mode=mode, progress=progress)
