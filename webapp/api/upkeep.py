"""Looking after a project's files: giving a clip its video back, and emptying the bin."""

from typing import Any

from apiflask import APIBlueprint

from posecore.errors import InputError
from webapp.api.jobs import Answer, started
from webapp.api.uploads import upload_folder
from webapp.context import load_clip, services
from webapp.store import jobs
from webapp.store.purging import binned_clips
from webapp.team.roles import allow

blueprint = APIBlueprint("upkeep", __name__)


@blueprint.get("/clips/<int:clip_id>/video")
@allow("admin")
def video_state(clip_id: int) -> dict[str, Any]:
    """Whether a clip's video can be read: `trouble` says why not, or is null."""
    with services().project.read() as session:
        clip = load_clip(session, clip_id, even_deleted=True)
    try:
        services().video(clip)
    except InputError as error:
        return {"trouble": str(error)}
    return {"trouble": None}


@blueprint.post("/clips/<int:clip_id>/relink/<upload>")
@allow("admin")
def relink(clip_id: int, upload: str) -> Answer:
    """Give a clip its video back from an upload. The job fails, and changes nothing, if that is another video."""
    with services().project.write() as session:
        clip = load_clip(session, clip_id, even_deleted=True)
        if not services().project.uploaded_files(upload_folder(upload).name):
            raise InputError(f"{clip.name}: no file was uploaded")
        job = jobs.enqueue(session, "relink", f"Relinking {clip.name}", {"upload": upload}, clip)
    return started(job)


@blueprint.delete("/bin")
@allow("admin")
def empty_bin() -> Answer:
    """Start the job that removes the clips in the bin for good, with their labels, history and blind passes."""
    with services().project.write() as session:
        if not (clips := binned_clips(session)):
            raise InputError("The bin is empty")
        job = jobs.enqueue(session, "purge", "Emptying the bin", {"media": [clip.media for clip in clips]})
    services().close_videos(clips)
    return started(job)
