"""The tables of accounts and of the work that is shared out among them."""

import time

from sqlalchemy import Double, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from webapp.store.tables import IDS_NEVER_RETURN, Base, ClipRow


class User(Base):
    """An account. It can be disabled but not removed, so a project that has one always asks for a login."""

    __tablename__ = "users"
    __table_args__ = IDS_NEVER_RETURN

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    """What the log and the labels give as the author."""
    role: Mapped[str]
    password_hash: Mapped[str]
    disabled: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[float] = mapped_column(Double, default=time.time)


class Credential(Base):
    """A browser's session or a script's token. Deleting the row ends it."""

    __tablename__ = "credentials"
    __table_args__ = IDS_NEVER_RETURN

    id: Mapped[int] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), index=True)
    kind: Mapped[str]
    """`session` or `token`."""
    digest: Mapped[str] = mapped_column(unique=True)
    """SHA-256 of the secret, which is kept nowhere."""
    name: Mapped[str]
    created_at: Mapped[float] = mapped_column(Double, default=time.time)
    expires_at: Mapped[float | None] = mapped_column(Double)

    user: Mapped[User] = relationship(lazy="joined", innerjoin=True)


class Assignment(Base):
    """Who labels a clip, and how far it has come."""

    __tablename__ = "assignments"

    clip_id: Mapped[int] = mapped_column(ForeignKey("clips.id"), primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), index=True)
    status: Mapped[str]
    """`working`, `submitted`, `sent_back` or `approved`."""
    changed_by: Mapped[str]
    changed_at: Mapped[float] = mapped_column(Double)

    clip: Mapped[ClipRow] = relationship()
    user: Mapped[User] = relationship(lazy="joined", innerjoin=True)


class Comment(Base):
    """A remark pinned to a frame."""

    __tablename__ = "comments"
    __table_args__ = IDS_NEVER_RETURN

    id: Mapped[int] = mapped_column(primary_key=True)
    clip_id: Mapped[int] = mapped_column(ForeignKey("clips.id"), index=True)
    frame: Mapped[int]
    author: Mapped[str]
    text: Mapped[str]
    resolved: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[float] = mapped_column(Double, default=time.time)
