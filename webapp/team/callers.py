"""Who is calling: a browser with a session, a script with a token, or the one user of a server without accounts."""

import getpass
import hashlib
import secrets
from dataclasses import dataclass, field
from typing import Literal

from apiflask import APIFlask, abort
from flask import Request, g, session
from flask_login import LoginManager, current_user, login_user

from posecore.errors import InputError
from posecore.files import replacing
from webapp.store import team_accounts
from webapp.store.project import Project
from webapp.store.team_tables import User
from webapp.team.exposure import Exposure
from webapp.team.roles import Role, reaches

SESSION_KEY = "session.key"


@dataclass(frozen=True)
class Caller:
    """Flask-Login's user. Its id there is the secret of a row in the database, so a session ends with that row."""

    id: int | None
    name: str
    role: str
    by: Literal["session", "token", "loopback"]
    secret: str = field(default="", repr=False)

    is_active = is_authenticated = True

    def get_id(self) -> str:
        return self.secret

    def can(self, role: Role) -> bool:
        return reaches(self.role, role)

    def limited_by(self, role: Role) -> int | None:
        """The id of the user whose things alone they may see; None if they have that role, which sees everyone's."""
        return None if self.can(role) else self.id


def keep_sessions(app: APIFlask, project: Project, exposure: Exposure) -> None:
    key = _session_key(project)
    app.config.update(
        SECRET_KEY=key,
        # Browsers share cookies among a host's ports, where other projects may be served.
        SESSION_COOKIE_NAME="__Host-" * exposure.is_encrypted + f"posemend-{hashlib.sha256(key).hexdigest()[:8]}",
        SESSION_COOKIE_SECURE=exposure.is_encrypted,
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,  # a changing cookie would empty the browser's cache of frames
        PERMANENT_SESSION_LIFETIME=team_accounts.SESSION_SECONDS,
        SESSION_PROTECTION=None,  # it ties a session to an address, which a laptop changes
        WTF_CSRF_TIME_LIMIT=None,  # as long as the session
    )

    def holding(kind: Literal["session", "token"], secret: str) -> Caller | None:
        with project.engine.connect() as connection:
            holder = team_accounts.holder_of(connection, kind, secret)
        return Caller(holder.id, holder.name, holder.role, kind, secret) if holder else None

    def by_token(request: Request) -> Caller | None:
        given = request.authorization
        return holding("token", given.token) if given and given.type == "bearer" and given.token else None

    logins = LoginManager(app, add_context_processor=False)
    logins.user_loader(lambda secret: holding("session", secret))
    logins.request_loader(by_token)


def _session_key(project: Project) -> bytes:
    """It signs cookies. It is no part of the database, so that a backup holds nothing to log in with."""
    path = project.folder / SESSION_KEY
    if not path.exists() or not path.stat().st_size:
        with replacing(path) as scratch:
            scratch.touch(0o600)
            scratch.write_text(secrets.token_hex(32))
    return path.read_bytes()


def identify(project: Project, exposure: Exposure) -> Caller | None:
    """None for a stranger. The database is asked each time, so that `posemend user` acts on a running server."""
    if current_user.is_authenticated:
        found: Caller = current_user._get_current_object()
        return found
    with project.engine.connect() as connection:
        if not exposure.is_local or team_accounts.has_accounts(connection):
            return None
    return Caller(None, local_name(), "admin", "loopback")


def local_name() -> str:
    """Whoever runs this process."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "local"


def begin_session(user: User, secret: str) -> None:
    session.clear()  # nothing from before the login is trusted after it, the CSRF token included
    session.permanent = True
    g.caller = Caller(user.id, user.name, user.role, "session", secret)
    login_user(g.caller)


def visitor() -> Caller | None:
    """The caller of a route that is open to strangers."""
    found: Caller | None = g.get("caller")
    return found


def caller() -> Caller:
    return visitor() or abort(401, "Log in first", headers={"WWW-Authenticate": "Bearer"})


def has_accounts() -> bool:
    return (who := visitor()) is None or who.by != "loopback"


def need_accounts() -> None:
    if not has_accounts():
        raise InputError("This project has no accounts; make the first with: posemend user add PROJECT NAME")


def require(role: Role) -> None:
    if not caller().can(role):
        abort(403, f"Only {'an admin' if role == 'admin' else f'a {role}'} may do this")
