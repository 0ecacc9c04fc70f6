"""Rows as the API shows them."""

from typing import Any

from webapp.store.models import noun
from webapp.store.skeletons import as_skeleton
from webapp.store.tables import ClipRow, SkeletonRow
from webapp.store.team_tables import Assignment, Comment, Credential, User


def _columns(row: object, names: str) -> dict[str, Any]:
    return {name: getattr(row, name) for name in names.split()}


def clip_shape(clip: ClipRow) -> dict[str, Any]:
    video = _columns(clip, "id name media width height frames fps stride trim deleted blind_pass_of")
    work = _columns(clip, "reviewed keyframes keyframes_done last_frame edited_at")
    return video | work | {"skeleton": clip.skeleton.name, "noun": noun(clip), "doubt": round(clip.doubt, 1)}


def skeleton_shape(row: SkeletonRow, of: ClipRow | None = None) -> dict[str, Any]:
    """With the ids that a clip has for the joints, if one is given."""
    skeleton = as_skeleton(row)
    joints = [{"id": joint_id, "name": name} for joint_id, name in (of or row).joints]
    return {"name": row.name, "joints": joints, "bones": skeleton.bones, "mirror_pairs": skeleton.mirror_pairs}


def user_shape(user: User) -> dict[str, Any]:
    return _columns(user, "id name role disabled")


def token_shape(token: Credential) -> dict[str, Any]:
    return _columns(token, "id name created_at expires_at") | {"user": token.user.name}


def assignment_shape(assignment: Assignment) -> dict[str, Any]:
    return _columns(assignment, "status changed_by changed_at") | {"user": assignment.user.name}


def comment_shape(comment: Comment) -> dict[str, Any]:
    return _columns(comment, "id frame author text resolved created_at")
