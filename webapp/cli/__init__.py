"""The `posemend` command. Commands import their work when they run, so that `--help` answers at once."""

import atexit
import gc
import pkgutil
from importlib import import_module
from typing import Any

import click

from posecore.errors import InputError
from webapp.cli import commands


class _Commands(click.Group):
    """Each module of `commands` holds the command of its name, as `command`."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return import_module(f"{commands.__name__}.{cmd_name}").command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            cause = f"{error.filename2 or error.filename}: {error.strerror}" if error.filename else str(error)
            raise click.ClickException(cause) from error


@click.group(cls=_Commands)
@click.version_option(package_name="posemend")
def main() -> None:
    """Label every 10th frame of a video, get the pose in every frame."""
    atexit.register(gc.freeze)  # Python's last collection walks every library, which takes a quarter of a second
