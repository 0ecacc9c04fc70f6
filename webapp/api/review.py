"""The review queue."""

from typing import Any

from apiflask import APIBlueprint
from pydantic import BaseModel, Field

from webapp.context import load_clip, services
from webapp.store.clips import all_clips
from webapp.store.inputs import Number

_CLIPS_CHECKED_FOR_SLIPS = 20

blueprint = APIBlueprint("review", __name__)


class QueueScope(BaseModel):
    clip: Number | None = None
    limit: int = Field(20, ge=0, le=100, description="Of suggestions.")


@blueprint.get("/review")
@blueprint.input(QueueScope, location="query", arg_name="query")
def queue(query: QueueScope) -> dict[str, Any]:
    """For a clip or the project: the frames most worth fixing, likely slips, and how many joints may still be wrong."""
    from webapp.review import slips, suggestions

    with services().project.read() as session:
        clip = None if query.clip is None else load_clip(session, query.clip)
        clips = [clip] if clip else all_clips(session)
        edited = sorted((c for c in clips if c.edited_at), key=lambda c: -(c.edited_at or 0))
        return {
            "expected_wrong": round(sum(c.doubt for c in clips), 1),
            "suggestions": suggestions(session, clip, query.limit),
            "slips": slips(session, edited[:_CLIPS_CHECKED_FOR_SLIPS], services().slips),
        }
