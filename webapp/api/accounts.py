"""Logging in and out, accounts, and API tokens."""

from typing import Annotated, Any

from apiflask import APIBlueprint, abort
from flask import request
from flask import session as cookie
from pydantic import Field, StringConstraints
from sqlalchemy.orm import Session

from webapp.api.shapes import token_shape, user_shape
from webapp.context import load_user, services
from webapp.security import csrf
from webapp.store import team_accounts as accounts
from webapp.store.inputs import Name, Strict
from webapp.store.team_tables import User
from webapp.team import passwords
from webapp.team.callers import begin_session, caller, has_accounts, need_accounts, visitor
from webapp.team.roles import Role, allow

blueprint = APIBlueprint("accounts", __name__)

Password = Annotated[str, StringConstraints(max_length=passwords.LONGEST)]
NewPassword = Annotated[Password, StringConstraints(min_length=passwords.SHORTEST)]


class Login(Strict):
    name: Name
    password: Password


class PasswordChange(Strict):
    old: Password
    new: NewPassword


class NewUser(Strict):
    name: Name
    role: Role
    password: NewPassword


class UserChange(Strict):
    role: Role | None = None
    disabled: bool | None = None
    password: NewPassword | None = None


class NewToken(Strict):
    name: Name = Field(description="What it is for.")
    days: int | None = Field(None, ge=1, le=3650, description="How long it lasts; without it, until it is revoked.")


@blueprint.get("/session")
@allow("anyone")
def who() -> dict[str, Any]:
    """Who is calling, if anyone is logged in, and the CSRF token for a browser's writes, the login included."""
    found = visitor()
    return {
        "accounts": has_accounts(),
        "user": found and {"id": found.id, "name": found.name, "role": found.role},
        "csrf": csrf(),
    }


@blueprint.post("/session")
@allow("anyone")
@blueprint.input(Login, arg_name="body")
def log_in(body: Login) -> dict[str, Any]:
    """Log in. The answer sets the session's cookie, and has a new CSRF token."""
    checked = _verified(body.name, body.password) or abort(403, "The name or the password is wrong")
    with services().project.write() as session:
        user = _unchanged(session, checked)
        if earlier := visitor():
            accounts.end_session(session, earlier.secret)
        secret = accounts.new_session(session, user)
    begin_session(user, secret)
    return who()


@blueprint.delete("/session")
@allow("labeller")
def log_out() -> dict[str, Any]:
    """End this session, also for any copy of its cookie."""
    with services().project.write() as session:
        accounts.end_session(session, caller().secret)
    cookie.clear()
    return {}


@blueprint.post("/password")
@allow("labeller")
@blueprint.input(PasswordChange, arg_name="body")
def change_password(body: PasswordChange) -> dict[str, Any]:
    """Change your own password. All your sessions end, and a browser that calls this gets a new one."""
    need_accounts()
    checked = _verified(caller().name, body.old) or abort(403, "The current password is wrong")
    hashed = passwords.hash_password(body.new)
    with services().project.write() as session:
        user = _unchanged(session, checked)
        accounts.set_password(session, user, hashed)
        secret = caller().by == "session" and accounts.new_session(session, user)
    if secret:
        begin_session(user, secret)
    return who()


def _verified(name: str, password: str) -> User | None:
    attempt = accounts.account_name(name), request.remote_addr or ""
    services().throttle.check(*attempt)
    with services().project.read() as session:
        user = accounts.user_named(session, name)
    if passwords.is_right(password, user.password_hash if user and not user.disabled else None):
        return user
    services().throttle.count_failure(*attempt)
    return None


def _unchanged(session: Session, checked: User) -> User:
    """Hashing is too slow for a transaction, so the account may have changed since its password was checked."""
    user = session.get_one(User, checked.id)
    if user.disabled or user.password_hash != checked.password_hash:
        abort(403, "The account has just been changed; try again")
    return user


@blueprint.get("/users")
@allow("reviewer")
def users() -> dict[str, Any]:
    """The accounts."""
    with services().project.read() as session:
        return {"users": [user_shape(user) for user in accounts.all_users(session)]}


@blueprint.post("/users")
@allow("admin")
@blueprint.input(NewUser, arg_name="body")
def add_user(body: NewUser) -> tuple[dict[str, Any], int]:
    """Make an account. The first is made on the command line."""
    need_accounts()
    hashed = passwords.hash_password(body.password)
    with services().project.write() as session:
        return user_shape(accounts.add_user(session, body.name, body.role, hashed)), 201


@blueprint.patch("/users/<int:user_id>")
@allow("admin")
@blueprint.input(UserChange, arg_name="body")
def change_user(user_id: int, body: UserChange) -> dict[str, Any]:
    """Change what is given. A new password ends their sessions; disabling also ends their tokens."""
    hashed = body.password and passwords.hash_password(body.password)
    with services().project.write() as session:
        user = load_user(session, user_id)
        if body.role:
            accounts.set_role(session, user, body.role)
        if body.disabled is not None:
            accounts.set_disabled(session, user, body.disabled)
        if hashed:
            accounts.set_password(session, user, hashed)
        return user_shape(user)


@blueprint.get("/tokens")
@allow("labeller")
def tokens() -> dict[str, Any]:
    """Your API tokens, without their secrets. An admin gets everyone's."""
    with services().project.read() as session:
        return {"tokens": [token_shape(token) for token in accounts.tokens_of(session, caller().limited_by("admin"))]}


@blueprint.post("/tokens")
@allow("labeller")
@blueprint.input(NewToken, arg_name="body")
def add_token(body: NewToken) -> tuple[dict[str, Any], int]:
    """Make a token that acts as you. Its `secret` is shown only here. It takes a session: a token makes no other."""
    need_accounts()
    if caller().by == "token":
        abort(403, "A token cannot make another, which would outlast its revocation; log in")
    with services().project.write() as session:
        token, secret = accounts.new_token(session, session.get_one(User, caller().id), body.name, body.days)
        return token_shape(token) | {"secret": secret}, 201


@blueprint.delete("/tokens/<int:token_id>")
@allow("labeller")
def revoke_token(token_id: int) -> dict[str, Any]:
    """Revoke a token of yours. An admin can revoke anyone's."""
    with services().project.write() as session:
        if not accounts.revoke_token(session, token_id, caller().limited_by("admin")):
            abort(404, f"You have no token {token_id}")
    return {}
