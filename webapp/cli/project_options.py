"""What the commands that open a project share."""

import os
import sys
from pathlib import Path

import click

folder = click.argument("project", type=click.Path(file_okay=False, path_type=Path))


def _out_of_sight(context: click.Context, parameter: click.Parameter, text: str | None) -> str | None:
    """Every user of a machine can read a command line. So one that holds a password starts over without it."""
    if text and os.name == "posix" and any(word.endswith(text) for word in sys.argv):
        from webapp.store.postgres import parse_url, without_password

        if (url := parse_url(text)).password:
            words = [word.replace(text, without_password(url)) for word in sys.orig_argv[1:]]
            os.execve(sys.executable, [sys.executable, *words], os.environ | {"PGPASSWORD": url.password})
    return text


database = click.option(
    "--database",
    metavar="URL",
    callback=_out_of_sight,
    help="Keep the tables in PostgreSQL: postgresql://USER@HOST/NAME. The project remembers it, but for the password.",
)
