"""What the routes of accounts and teams answer. Times are seconds since 1970."""

from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, Field

from webapp.team.roles import Role

_Item = TypeVar("_Item")
Two = Annotated[list[_Item], Field(min_length=2, max_length=2)]
"""Not a tuple, whose `prefixItems` many tools misread."""
Status = Literal["working", "submitted", "sent_back", "approved"]


class Caller(BaseModel):
    id: int | None = Field(description="Null where there are no accounts.")
    name: str
    role: Role


class Session(BaseModel):
    accounts: bool
    user: Caller | None
    csrf: str


class User(BaseModel):
    id: int
    name: str
    role: Role
    disabled: bool


class Users(BaseModel):
    users: list[User]


class Token(BaseModel):
    id: int
    name: str
    user: str
    created_at: float
    expires_at: float | None


class SecretToken(Token):
    secret: str


class Tokens(BaseModel):
    tokens: list[Token]


class Assignment(BaseModel):
    user: str
    status: Status
    changed_by: str
    changed_at: float


class Comment(BaseModel):
    id: int
    frame: int
    author: str
    text: str
    resolved: bool
    created_at: float


class Standing(BaseModel):
    assignment: Assignment | None
    comments: list[Comment]


class Assigned(BaseModel):
    clips: list[int]


class Progress(BaseModel):
    keyframes: int
    keyframes_done: int
    reviewed: int


class AssignedClip(Assignment, Progress):
    id: int
    name: str
    blind_pass_of: int | None
    edited_at: float | None
    first_edited_at: float | None = Field(description="For a blind pass, and to a reviewer: its clip's `edited_at`.")


class Member(User, Progress):
    statuses: dict[Status, int] = Field(description="How many of their clips have each.")
    edited_at: float | None
    clips: list[AssignedClip] = Field(description="Empty with a `limit`.")


class Team(BaseModel):
    people: list[Member]
    clips: list[AssignedClip] = Field(description="Empty without a `limit`.")
    found: int = Field(description="How many clips have the `status`, whatever the `limit`.")


class JointAgreement(BaseModel):
    name: str
    oks: float


class PoseAgreement(BaseModel):
    frame: int
    people: Two[int] = Field(description="The person's id in the clip, and in the pass.")
    oks: float


class Agreement(BaseModel):
    oks: float | None = Field(description="The mean over `poses`; null if there are none.")
    poses: int
    unpaired: int = Field(description="Poses without a partner, on frames that both reviewed.")
    unmoved: float = Field(description="The share of points that both accepted from the machine as they stood.")
    joints: list[JointAgreement]
    worst: list[PoseAgreement]
