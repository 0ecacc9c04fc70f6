"""The review queue."""

from typing import Any

from apiflask import APIBlueprint
from pydantic import BaseModel, Field
from sqlalchemy import func, select

from webapp.context import listed_clips, load_clip, services
from webapp.store.inputs import Number
from webapp.store.tables import ClipRow
from webapp.team.roles import allow

_CLIPS_CHECKED_FOR_SLIPS = 20

blueprint = APIBlueprint("review", __name__)


class QueueScope(BaseModel):
    clip: Number | None = None
    limit: int = Field(20, ge=0, le=100, description="Of suggestions.")


@blueprint.get("/review")
@allow("labeller")
@blueprint.input(QueueScope, location="query", arg_name="query")
def queue(query: QueueScope) -> dict[str, Any]:
    """For a clip or the project: the frames most worth fixing, likely slips, and how many joints may still be wrong."""
    from webapp.actions.review import slips, suggestions

    with services().project.read() as session:
        among = listed_clips() if query.clip is None else ClipRow.id == load_clip(session, query.clip).id
        among &= ~ClipRow.deleted
        edited = select(ClipRow).where(among, ClipRow.edited_at.is_not(None)).order_by(ClipRow.edited_at.desc())
        return {
            "expected_wrong": round(session.scalar(select(func.sum(ClipRow.doubt)).where(among)) or 0, 1),
            "suggestions": suggestions(session, among, query.limit),
            "slips": slips(session, session.scalars(edited.limit(_CLIPS_CHECKED_FOR_SLIPS)).all(), services().slips),
        }
