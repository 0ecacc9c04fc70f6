"""`posemend restore`: a project from a backup."""

from pathlib import Path

import click

from webapp.cli import project_options
from webapp.cli.data_options import counted
from webapp.cli.terminal import progress_bar


@click.command()
@click.argument("backup", type=click.Path(dir_okay=False, path_type=Path))
@project_options.folder
@click.option("--replace", is_flag=True, help="Take an existing project back, also while it is being served.")
@project_options.database
def command(backup: Path, project: Path, replace: bool, database: str | None) -> None:
    """Make a project of a backup.

    BACKUP is a zip of `posemend backup`, or a .sqlite file from a project's backups/. PROJECT is a new folder.
    """
    from webapp.actions.restore import restore

    with progress_bar("Restoring") as progress:
        done = restore(backup, project, progress, database=database, replace=replace)
    if done.without_files:
        click.echo(f"Warning: media/ lacks the files of {counted(done.without_files, 'clip')}.", err=True)
    if done.replaced:
        click.echo(f"Kept the database that was there as {click.format_filename(done.replaced)}")
    click.echo(f"Restored {counted(done.clips, 'clip')} to {click.format_filename(project)}")
