"""Accounts, and the sessions and tokens that stand for them."""

import hashlib
import re
import secrets
import time
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, delete, select
from sqlalchemy.orm import Session

from posecore.errors import InputError
from webapp.store import team_work
from webapp.store.team_tables import Credential, User

DAY = 24 * 3600
SESSION_SECONDS = 14 * DAY
MAX_TOKENS = 100

# Every request runs one of these, so they are built once.
_ANY_USER = select(User.id).limit(1)
_HOLDER = (
    select(User.id, User.name, User.role, Credential.expires_at)
    .join(Credential)
    .where(Credential.digest == bindparam("digest"), Credential.kind == bindparam("kind"), ~User.disabled)
)


@dataclass(frozen=True)
class Holder:
    id: int
    name: str
    role: str


def has_accounts(connection: Connection) -> bool:
    return connection.scalar(_ANY_USER) is not None


def all_users(session: Session) -> Sequence[User]:
    return session.scalars(select(User).order_by(User.name)).all()


def active_admins(session: Session) -> Sequence[User]:
    return session.scalars(select(User).filter_by(role="admin", disabled=False)).all()


def account_name(typed: str) -> str:
    """One spelling of a name, so that two accounts cannot differ by case alone."""
    return unicodedata.normalize("NFKC", typed).strip().lower()


def _is_name(name: str) -> bool:
    return re.fullmatch(r"\w[\w.@-]{0,63}", name) is not None


def user_named(session: Session, typed: str) -> User | None:
    name = account_name(typed)
    return session.scalar(select(User).filter_by(name=name)) if _is_name(name) else None


def add_user(session: Session, typed: str, role: str, password_hash: str) -> User:
    if not _is_name(name := account_name(typed)):
        raise InputError(f"{typed!r}: a name has 1 to 64 letters, digits and . @ - _, and starts with no . @ or -")
    if user_named(session, name):
        raise InputError(f"{name}: there is an account of that name already")
    if role != "admin" and not active_admins(session):
        raise InputError(f"{name}: the first account must be an admin")
    user = User(name=name, role=role, password_hash=password_hash)
    session.add(user)
    session.flush()
    return user


def set_password(session: Session, user: User, password_hash: str) -> None:
    """All their sessions end."""
    user.password_hash = password_hash
    session.execute(delete(Credential).filter_by(user_id=user.id, kind="session"))


def set_role(session: Session, user: User, role: str) -> None:
    if role != "admin":
        _keep_an_admin(session, user)
    if role != "labeller" and (clip := team_work.open_blind_pass(session, user)):
        raise InputError(f"{user.name}: a {role} sees all labels; first approve or remove {clip.name}")
    user.role = role


def set_disabled(session: Session, user: User, disabled: bool) -> None:
    """Disabling ends their sessions and tokens for good. Their labels and assignments stay."""
    if disabled:
        _keep_an_admin(session, user)
        session.execute(delete(Credential).filter_by(user_id=user.id))
    user.disabled = disabled


def _keep_an_admin(session: Session, leaving: User) -> None:
    if list(active_admins(session)) == [leaving]:
        raise InputError(f"{leaving.name} is the only admin; make another first")


def new_session(session: Session, user: User) -> str:
    """The secret for a browser's cookie."""
    session.execute(delete(Credential).filter_by(kind="session").where(Credential.expires_at < time.time()))
    return _issue(session, user, "session", "", SESSION_SECONDS)[1]


def end_session(session: Session, secret: str) -> None:
    session.execute(delete(Credential).filter_by(kind="session", digest=_digest(secret)))


def new_token(session: Session, user: User, name: str, days: int | None = None) -> tuple[Credential, str]:
    """The token's row, and its secret, which cannot be had again."""
    if user.disabled:
        raise InputError(f"{user.name}: the account is disabled")
    if len(tokens_of(session, user.id)) >= MAX_TOKENS:
        raise InputError(f"{user.name} has {MAX_TOKENS} tokens, which is the limit; revoke one first")
    return _issue(session, user, "token", name, days and days * DAY)


def tokens_of(session: Session, user_id: int | None) -> Sequence[Credential]:
    """One person's tokens, or everyone's."""
    tokens = select(Credential).filter_by(kind="token").order_by(Credential.id)
    return session.scalars(tokens if user_id is None else tokens.filter_by(user_id=user_id)).all()


def revoke_token(session: Session, token_id: int, user_id: int | None) -> bool:
    """Whether there was such a token, among that person's or among all."""
    token = next((token for token in tokens_of(session, user_id) if token.id == token_id), None)
    if token:
        session.delete(token)
    return token is not None


def holder_of(connection: Connection, kind: str, secret: str) -> Holder | None:
    row = connection.execute(_HOLDER, {"kind": kind, "digest": _digest(secret)}).first()
    if row is None or (row.expires_at is not None and row.expires_at < time.time()):
        return None
    return Holder(row.id, row.name, row.role)


def _issue(session: Session, user: User, kind: str, name: str, seconds: float | None) -> tuple[Credential, str]:
    secret = f"posemend_{secrets.token_urlsafe(32)}"
    expires_at = seconds and time.time() + seconds
    credential = Credential(user=user, kind=kind, name=name, digest=_digest(secret), expires_at=expires_at)
    session.add(credential)
    session.flush()
    return credential, secret


def _digest(secret: str) -> str:
    """256 random bits cannot be guessed, so a fast hash guards them as well as a slow one."""
    return hashlib.sha256(secret.encode()).hexdigest()
