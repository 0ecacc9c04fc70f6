"""`posemend relink`: give clips their moved videos back."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from posecore.errors import InputError
from webapp.cli import project_options
from webapp.cli.terminal import progress_bar

if TYPE_CHECKING:
    from webapp.store.project import Project
    from webapp.store.tables import ClipRow


@click.command()
@project_options.folder
@click.argument("places", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--clip", "wanted", help="A clip's name or id.  [default: all whose video is missing]")
@click.option("--copy", is_flag=True, help="Copy the videos into the project, and do not link them.")
@project_options.database
def command(project: Path, places: tuple[Path, ...], wanted: str | None, copy: bool, database: str | None) -> None:
    """Find the videos that were moved, by their contents.

    Each of PLACES is a video, a folder or zip of numbered frames, or a folder tree to search.
    With none, the clips whose video is missing are listed.
    """
    from webapp.actions.clip_names import clips_called
    from webapp.store.clips import all_clips
    from webapp.store.project import Project

    with Project(project, database=database) as opened:
        with opened.read() as session:
            clips = clips_called(all_clips(session), wanted) if wanted else all_clips(session)
        troubles = {clip: _trouble(opened, clip) for clip in clips}
        sought = [clip for clip in clips if troubles[clip] or (wanted and places)]
        if not sought:
            click.echo("No video is missing")
        left = _relink(opened, sought, places, copy) if sought else []
    for clip in left:
        told = f"{clip.name}: its video is not in {', '.join(map(str, places))}; only the very same file counts"
        click.echo(f"Error: {told if places else troubles[clip]}", err=True)
    if left:
        raise click.exceptions.Exit(1)


def _trouble(project: "Project", clip: "ClipRow") -> str | None:
    from posecore.video.stored import checked_original, read_record

    try:
        checked_original(folder := project.media(clip.media), read_record(folder))
    except InputError as error:
        return str(error)
    return None


def _relink(project: "Project", clips: list["ClipRow"], places: tuple[Path, ...], copy: bool) -> list["ClipRow"]:
    """Returns the clips whose video was not found. Only a file with the right fingerprint is read in full."""
    from posecore.video.stored import fingerprint, read_record
    from webapp.jobs.importing import relink

    left, marks = list(clips), {}
    for clip in clips:
        try:
            marks[clip] = read_record(project.media(clip.media))["fingerprint"]
        except InputError as error:
            click.echo(f"Error: {error}; restore them from a backup", err=True)
    for path in _candidates(places):
        try:
            mark = fingerprint(path, str(path))
        except (InputError, PermissionError):
            continue
        for clip in [clip for clip in left if marks.get(clip) == mark]:
            try:
                with progress_bar(f"Checking {path.name}") as progress:
                    relink(project, clip, path, "copy" if copy else "link", progress)
            except InputError as error:
                click.echo(f"Note: {error}", err=True)
            else:
                click.echo(f"Relinked {clip.name} to {click.format_filename(path)}")
                left.remove(clip)
        if not left:
            break
    return left


def _candidates(places: tuple[Path, ...]) -> Iterator[Path]:
    from posecore.video import VIDEO_SUFFIXES

    for place in places:
        yield place
        for path in sorted(place.rglob("[!.]*")) if place.is_dir() else ():
            if path.is_dir() or (path.suffix.lower() in {*VIDEO_SUFFIXES, ".zip"} and path.is_file()):
                yield path
