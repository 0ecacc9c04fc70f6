"""`posemend backup`: a project in one zip."""

import time
from pathlib import Path

import click

from webapp.cli import project_options
from webapp.cli.data_options import counted
from webapp.cli.terminal import progress_bar


@click.command()
@project_options.folder
@click.option(
    "-o",
    "--out",
    type=click.Path(path_type=Path),
    help="A new .zip, or a folder to put one in.  [default: the project's backups/]",
)
@click.option("--media/--no-media", default=True, help="Include the clips' files (the default), or only the labels.")
@project_options.database
def command(project: Path, out: Path | None, media: bool, database: str | None) -> None:
    """Back a project up, also while it is being served."""
    from webapp.actions.backup import back_up

    if out is None or out.is_dir() or not out.suffix:
        out = (out or project / "backups") / f"{project.resolve().name}-{time.strftime('%Y%m%d-%H%M%S')}.zip"
    with progress_bar("Backing up") as progress:
        contents = back_up(project, out, progress, database=database, media=media)
    for fault in contents.faults:
        click.echo(f"Warning: {fault}", err=True)
    if contents.linked and media:
        click.echo(f"Note: it leaves out {counted(contents.linked, 'linked video')}.", err=True)
    click.echo(f"Backed up {counted(contents.clips, 'clip')} to {click.format_filename(out)}")
