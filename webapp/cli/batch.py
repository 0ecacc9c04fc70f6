"""Running a command on one clip, or on every video of a folder tree."""

from collections.abc import Callable
from pathlib import Path

import click

from posecore.errors import InputError
from posecore.files import files_under

scheduler = click.option("--scheduler", metavar="ADDRESS", help="Send a folder tree's clips to this Dask scheduler.")
again = click.option("--again", is_flag=True, help="In a folder tree, also redo the clips that are done.")


def for_each_clip(
    source: Path,
    keys: Path | None,
    out: Path,
    work: Callable[[Path, Path | None, Path], None],
    scheduler: str | None = None,
    again: bool = False,
) -> None:
    """Call `work(clip, its keys, its output)`. `keys` and `out` mirror a tree, where a bad file stops no other."""
    from posecore.video import VIDEO_SUFFIXES

    videos = files_under(source, VIDEO_SUFFIXES)
    if not videos:
        work(source, keys, out)
        return
    if keys is not None and not keys.is_dir():
        raise InputError(f"{keys}: for a folder of videos, the labels must be a folder that mirrors it")
    written: dict[Path, Path] = {}
    failures = 0
    for video in videos:
        name = video.relative_to(source).with_suffix(".json")
        try:
            if written.setdefault(name, video) != video:
                raise InputError(f"{video}: its output {name} would replace that of {written[name]}; rename one")
            if keys is not None and not (keys / name).is_file():
                raise InputError(f"{video}: its labels {keys / name} are missing")
            work(video, keys / name if keys else None, out / name)
        except InputError as error:
            click.echo(f"Error: {error}", err=True)
            failures += 1
    if failures:
        raise click.exceptions.Exit(1)
