"""Rows as the API shows them."""

from typing import Any

from webapp.store.tables import ClipRow, Edit, Job


def _columns(row: object, names: str) -> dict[str, Any]:
    return {name: getattr(row, name) for name in names.split()}


def clip_shape(clip: ClipRow) -> dict[str, Any]:
    columns = _columns(clip, "id name media width height frames fps stride deleted reviewed last_frame edited_at")
    return columns | {"skeleton": clip.skeleton.name, "doubt": round(clip.doubt, 1)}


def job_shape(job: Job) -> dict[str, Any]:
    return _columns(job, "id kind caption status progress error result") | {"clip": job.clip_id}


def edit_shape(edit: Edit) -> dict[str, Any]:
    return _columns(edit, "revision kind caption frame author created_at")
