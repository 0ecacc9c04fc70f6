"""`posemend user`: accounts and tokens."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from posecore.errors import InputError
from webapp.cli import project_options
from webapp.team.roles import ROLES

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from webapp.store.team_tables import User

_from_stdin = click.option("--password-stdin", is_flag=True, help="Read the password from standard input.")


@click.group("user")
def command() -> None:
    """Manage a project's accounts, also while it is being served.

    From its first account on, a project asks for a login wherever it is served.
    """


def _subcommand(name: str) -> Callable[[Callable[..., None]], click.Command]:
    return lambda function: command.command(name)(project_options.folder(project_options.database(function)))


@contextmanager
def _writing(project: Path, database: str | None, create: bool = False) -> Iterator["Session"]:
    from webapp.store.project import Project

    with Project(project, create=create, database=database) as opened, opened.write() as session:
        yield session


def _user(session: "Session", name: str) -> "User":
    from webapp.store.team_accounts import user_named

    if (user := user_named(session, name)) is None:
        raise InputError(f"{name}: there is no such account")
    return user


def _new_password_hash(from_stdin: bool) -> str:
    """Never from an option, which other users of the machine could read."""
    from webapp.team.passwords import hash_password

    if from_stdin:
        return hash_password(sys.stdin.readline().rstrip("\r\n"))
    return hash_password(click.prompt("Password", hide_input=True, confirmation_prompt=True))


@_subcommand("add")
@click.argument("name")
@click.option("--role", type=click.Choice(ROLES), help="Default: admin for the first account, then labeller.")
@_from_stdin
def add(name: str, role: str | None, password_stdin: bool, **where: Any) -> None:
    """Make an account, and the project if need be."""
    from webapp.store.team_accounts import add_user, all_users

    hashed = _new_password_hash(password_stdin)
    with _writing(**where, create=True) as session:
        user = add_user(session, name, role or ("labeller" if all_users(session) else "admin"), hashed)
    click.echo(f"Added {user.name} as {user.role}")


@_subcommand("list")
def list_users(**where: Any) -> None:
    """Show the accounts and their tokens."""
    from webapp.store.team_accounts import all_users, tokens_of

    with _writing(**where) as session:
        lines = []
        for user in all_users(session):
            lines.append(f"{user.name}: {user.role}" + ", disabled" * user.disabled)
            lines += [f"  token {token.id}: {token.name}" for token in tokens_of(session, user.id)]
    click.echo("\n".join(lines) or "There are no accounts, so the project is served on loopback alone, with no login")


@_subcommand("password")
@click.argument("name")
@_from_stdin
def password(name: str, password_stdin: bool, **where: Any) -> None:
    """Set a new password, which ends their sessions."""
    from webapp.store.team_accounts import set_password

    hashed = _new_password_hash(password_stdin)
    with _writing(**where) as session:
        set_password(session, _user(session, name), hashed)
    click.echo(f"Set the password of {name}")


@_subcommand("role")
@click.argument("name")
@click.argument("role", type=click.Choice(ROLES))
def change_role(name: str, role: str, **where: Any) -> None:
    """Change a role."""
    from webapp.store.team_accounts import set_role

    with _writing(**where) as session:
        set_role(session, _user(session, name), role)
    click.echo(f"The role of {name} is {role}")


@_subcommand("disable")
@click.argument("name")
def disable(name: str, **where: Any) -> None:
    """Shut someone out, and end their sessions and tokens. Their work stays."""
    from webapp.store.team_accounts import set_disabled

    with _writing(**where) as session:
        set_disabled(session, _user(session, name), True)
    click.echo(f"Disabled {name}")


@_subcommand("enable")
@click.argument("name")
def enable(name: str, **where: Any) -> None:
    """Let a disabled account log in again."""
    from webapp.store.team_accounts import set_disabled

    with _writing(**where) as session:
        set_disabled(session, _user(session, name), False)
    click.echo(f"Enabled {name}")


@_subcommand("token")
@click.argument("name")
@click.option("--for", "purpose", default="script", show_default=True, help="What lists call the token.")
@click.option("--days", type=click.IntRange(1, 3650), help="How long it lasts. Default: until it is revoked.")
def token(name: str, purpose: str, days: int | None, **where: Any) -> None:
    """Print a new API token that acts as that person. It cannot be shown again."""
    from webapp.store.team_accounts import new_token

    with _writing(**where) as session:
        _, secret = new_token(session, _user(session, name), click.format_filename(purpose), days)
    click.echo(secret)


@_subcommand("revoke")
@click.argument("token_id", type=int)
def revoke(token_id: int, **where: Any) -> None:
    """Revoke a token, by the id that `list` shows."""
    from webapp.store.team_accounts import revoke_token

    with _writing(**where) as session:
        if not revoke_token(session, token_id, None):
            raise InputError(f"There is no token {token_id}")
    click.echo(f"Revoked token {token_id}")
