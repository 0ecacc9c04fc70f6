"""What a user asks of an export, from the page, the API or the command."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field, field_validator
from sqlalchemy import select
from sqlalchemy.orm import Session

from posecore.errors import InputError
from posecore.formats.catalogue import FORMATS
from posecore.skeleton import Skeleton
from webapp.store.clips import all_clips
from webapp.store.inputs import Name, Number, Strict
from webapp.store.skeletons import all_skeletons, as_skeleton
from webapp.store.tables import ClipRow
from webapp.store.team_work import IS_APPROVED

Which = Literal["human", "reviewed", "all"]
COUNT_COLUMNS: dict[Which, str] = {"human": "fixed", "reviewed": "reviewed", "all": "poses"}
"""The column of a clip that says how many poses each choice takes."""
Share = Annotated[float, Field(ge=0, le=1e6, allow_inf_nan=False)]


def count_poses(clip: ClipRow) -> dict[Which, int]:
    return {which: getattr(clip, column) for which, column in COUNT_COLUMNS.items()}


class ExportRequest(Strict):
    clips: list[Number] | None = Field(None, min_length=1, description="Ids; without them, all clips.")
    without: list[Number] = Field([], description="Ids of clips to leave out.")
    approved: bool = Field(False, description="Only clips that a reviewer has approved.")
    format: str = Field("coco", json_schema_extra={"enum": [*FORMATS]})
    frames: Which = Field("reviewed", description="`human`: reviewed, with a joint placed by hand.")
    images: bool = True
    skeleton: Name | None = Field(None, description="Map the joints by name to this skeleton.")
    split: list[Share] | None = Field(None, min_length=2, max_length=3, description="Shares for train, val and test.")
    seed: Number = 0

    @field_validator("format")
    @classmethod
    def _known(cls, name: str) -> str:
        if name not in FORMATS:
            raise ValueError(f"choose one of {', '.join(FORMATS)}")
        return name


def chosen_clips(session: Session, request: ExportRequest) -> Sequence[ClipRow]:
    clips = all_clips(session)
    if gone := set(request.clips or ()) - {clip.id for clip in clips}:
        raise InputError(f"There is no clip {min(gone)}")
    wanted = set(request.clips or (clip.id for clip in clips)) - set(request.without)
    if request.approved and not (wanted := wanted & set(session.scalars(select(ClipRow.id).where(IS_APPROVED)))):
        raise InputError(f"{'None of these clips' if request.clips or request.without else 'No clip'} is approved yet")
    return [clip for clip in clips if clip.id in wanted]


def target_skeleton(session: Session, request: ExportRequest) -> Skeleton | None:
    known = all_skeletons(session)
    if request.skeleton and request.skeleton not in known:
        raise InputError(f"{request.skeleton}: there is no such skeleton; choose one of {', '.join(known)}")
    return as_skeleton(known[request.skeleton]) if request.skeleton else None
