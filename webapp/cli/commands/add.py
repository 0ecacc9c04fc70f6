"""`posemend add`: videos into a project."""

from pathlib import Path

import click

from posecore.errors import InputError
from posecore.files import files_under
from webapp.cli import project_options
from webapp.cli.terminal import progress_bar


@click.command("add")
@project_options.folder
@click.argument("sources", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--link", is_flag=True, help="Leave the videos where they are, and do not copy them in.")
@click.option("--skeleton", default="body14", show_default=True, help="A preset, or one that the project defines.")
@click.option("--stride", type=click.IntRange(1, 1000), default=10, show_default=True, help="Label every Nth frame.")
@click.option("--track/--no-track", default=True, help="Queue tracking, which runs while the project is served.")
@project_options.database
def command(
    project: Path, sources: tuple[Path, ...], link: bool, skeleton: str, stride: int, track: bool, database: str | None
) -> None:
    """Add videos to a project.

    Each of SOURCES is a video, a folder or zip of numbered frames, or a folder tree of videos.
    """
    from posecore.video import VIDEO_SUFFIXES
    from webapp.jobs.importing import add_clip
    from webapp.store.project import Project

    failed = False
    with Project(project, create=True, database=database) as opened:
        for path in (path for source in sources for path in files_under(source, VIDEO_SUFFIXES) or [source]):
            # A name that is not valid text could not be stored.
            name = click.format_filename(path.resolve().name if path.is_dir() else path.name)
            try:
                with progress_bar(name) as progress:
                    clip = add_clip(
                        opened,
                        path,
                        name=name,
                        skeleton=skeleton,
                        stride=stride,
                        track=track,
                        keep="link" if link else "copy",
                        progress=progress,
                    )
                click.echo(f"Added {name} as clip {clip.id}: {clip.frames:,} frames of {clip.width}x{clip.height}")
            except InputError as error:
                click.echo(f"Error: {error}", err=True)
                failed = True
    if failed:
        raise click.exceptions.Exit(1)
