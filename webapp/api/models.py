"""The project's trackers: which one is preferred, the network's download, and learning from the reviewed frames."""

from dataclasses import asdict
from typing import Any

from apiflask import APIBlueprint
from pydantic import Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from posecore.errors import InputError
from webapp.api.jobs import Answer, known_detector, started
from webapp.context import services, visible_jobs
from webapp.store import jobs, models
from webapp.store.clips import DATA_SET
from webapp.store.inputs import Name, Strict
from webapp.store.skeletons import skeleton_named
from webapp.store.tables import ClipRow, SkeletonRow
from webapp.team.roles import allow

blueprint = APIBlueprint("models", __name__)


class Preference(Strict):
    detector: Name | None = Field(description="Null picks one for each clip.")


class Lesson(Strict):
    skeleton: Name
    steps: int = Field(models.USUAL_STEPS, ge=10, le=100_000)


class Use(Strict):
    skeleton: Name
    learnt: bool = Field(description="Whether its latest learnt model tracks the next clips, or a shipped one.")


@blueprint.get("/models")
@allow("labeller")
def overview() -> dict[str, Any]:
    """The detectors, the state of the network, and for each skeleton in use what has been learnt."""
    from posecore.detect import blazepose  # slow to import, and the first page needs none of it
    from posecore.detect.catalogue import detector_names

    with services().project.read() as session:
        counts = (
            select(ClipRow.skeleton_id, func.count().filter(ClipRow.reviewed > 0), func.sum(ClipRow.reviewed))
            .where(DATA_SET)
            .group_by(ClipRow.skeleton_id)
            .order_by(ClipRow.skeleton_id)
        )
        return {
            "detectors": detector_names(),
            "detector": models.preferred_detector(session),
            "network": {"runtime": blazepose.has_runtime(), "installed": blazepose.is_installed()},
            "skeletons": [_skeleton(session, *row) for row in session.execute(counts)],
            "jobs": [job.shown for job in visible_jobs(session) if job.kind in ("download", "learn")],
        }


def _skeleton(session: Session, skeleton_id: int, clips: int, poses: int) -> dict[str, Any]:
    row = session.get_one(SkeletonRow, skeleton_id)
    latest, in_use = models.learnt(session, row, "latest"), models.learnt(session, row, "in_use")
    return {
        "name": row.name,
        "human": models.is_human(row),
        "reviewed_clips": clips,
        "reviewed_poses": int(poses),
        "latest": latest and asdict(latest),
        "in_use": in_use and asdict(in_use),
    }


@blueprint.post("/models/preference")
@allow("admin")
@blueprint.input(Preference, arg_name="body")
def prefer(body: Preference) -> dict[str, Any]:
    """Choose the detector that tracks people from now on. A learnt model that is in use goes first."""
    detector = known_detector(body.detector)
    with services().project.write() as session:
        models.prefer_detector(session, detector)
    return overview()


@blueprint.post("/models/blazepose")
@allow("admin")
def download() -> Answer:
    """Download Google's published network into the cache of the user who runs the server."""
    with services().project.write() as session:
        job = jobs.enqueue(session, "download", "Downloading the neural tracker", {})
    return started(job)


@blueprint.post("/models/learn")
@allow("admin")
@blueprint.input(Lesson, arg_name="body")
def learn(body: Lesson) -> Answer:
    """Train a part model on a skeleton's reviewed frames. The job's result has its accuracy on held-out clips."""
    with services().project.write() as session:
        settings = {"skeleton": skeleton_named(session, body.skeleton).id, "steps": body.steps}
        job = jobs.enqueue(session, "learn", f"Learning {body.skeleton} from the reviewed frames", settings)
    return started(job)


@blueprint.post("/models/use")
@allow("admin")
@blueprint.input(Use, arg_name="body")
def use(body: Use) -> dict[str, Any]:
    """Track a skeleton's next clips with its latest learnt model, or stop doing so."""
    with services().project.write() as session:
        skeleton = skeleton_named(session, body.skeleton)
        latest = models.learnt(session, skeleton, "latest")
        if body.learnt and not (latest and latest.file):
            raise InputError(f"{body.skeleton}: it has no learnt model that beat the present tracker")
        models.set_learnt(session, skeleton, "in_use", latest if body.learnt else None)
    return overview()
