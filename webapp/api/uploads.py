"""Adding clips. Files are sent one by one as raw bodies, so that no size of upload is ever held in memory."""

import re
import secrets
import shutil
from pathlib import Path
from typing import Any

from apiflask import APIBlueprint, abort
from flask import request
from pydantic import BaseModel

from posecore.errors import InputError
from posecore.files import replacing
from webapp.api.jobs import Answer, started
from webapp.context import services
from webapp.store import jobs
from webapp.store.inputs import Name, Strict, Stride
from webapp.store.skeletons import skeleton_named
from webapp.team.roles import allow

MAX_UPLOAD_BYTES = 64 * 2**30
_LONGEST_NAME = 200

blueprint = APIBlueprint("uploads", __name__)


class FileName(BaseModel):
    name: Name


class NewClip(Strict):
    name: Name
    skeleton: Name = "body14"
    stride: Stride = 10
    track: bool = True


@blueprint.post("/uploads")
@allow("reviewer")
def new_upload() -> Answer:
    """Open an upload: for one video or zip, or for the numbered frames of one clip."""
    upload = secrets.token_hex(8)
    services().project.upload(upload).mkdir(parents=True)
    return {"upload": upload}, 201


@blueprint.put("/uploads/<upload>")
@allow("reviewer", MAX_UPLOAD_BYTES)
@blueprint.input(FileName, location="query", arg_name="query")
def put_file(upload: str, query: FileName) -> dict[str, Any]:
    """Add a file to an upload. The body is its contents."""
    # Frames are ordered by their names, so those are kept, less what a file system could read as a path.
    name = re.sub(r'[\x00-\x1f/\\:*?"<>|]|^\.', "_", query.name)
    if len(name.encode()) > _LONGEST_NAME:
        name = "_" + name.encode()[-_LONGEST_NAME:].decode(errors="ignore")
    with replacing(upload_folder(upload) / name) as scratch, scratch.open("wb") as file:
        shutil.copyfileobj(request.stream, file, 2**20)
        return {"bytes": file.tell()}


@blueprint.delete("/uploads/<upload>")
@allow("reviewer")
def drop_upload(upload: str) -> dict[str, Any]:
    """Give an upload up."""
    shutil.rmtree(upload_folder(upload), ignore_errors=True)
    return {}


@blueprint.post("/uploads/<upload>/clip")
@allow("reviewer")
@blueprint.input(NewClip, arg_name="body")
def finish_upload(upload: str, body: NewClip) -> Answer:
    """Make a clip of an upload. The job's result names it."""
    if not services().project.uploaded_files(upload_folder(upload).name):
        raise InputError(f"{body.name}: no file was uploaded")
    return _import(body, upload=upload)


@blueprint.post("/sample")
@allow("reviewer")
def add_sample() -> Answer:
    """Add the sample clip, a figure that Posemend draws itself."""
    return _import(NewClip(name="Sample"), upload=secrets.token_hex(8), sample=True)


def _import(clip: NewClip, **source: object) -> Answer:
    with services().project.write() as session:
        skeleton_named(session, clip.skeleton)
        job = jobs.enqueue(session, "import", f"Reading {clip.name}", clip.model_dump() | source)
    return started(job)


def upload_folder(upload: str) -> Path:
    if not re.fullmatch("[0-9a-f]{16}", upload) or not services().project.upload(upload).is_dir():
        abort(404, "There is no such upload")
    return services().project.upload(upload)
