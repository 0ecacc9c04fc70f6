from pathlib import Path
from typing import Literal

import click

from posecore.errors import InputError
from webapp.cli.terminal import progress_bar


@click.command("export")
@click.argument("project", type=click.Path(path_type=Path))
@click.option("-o", "--out", required=True, type=click.Path(path_type=Path), help="A new folder, or a .zip.")
@click.option("--clip", "wanted", multiple=True, help="A clip's name or id; may be repeated. Default: all.")
@click.option(
    "--frames",
    type=click.Choice(["reviewed", "all"]),
    default="reviewed",
    show_default=True,
    help="The poses that a person placed or accepted in full, or the machine's as well.",
)
@click.option("--images/--no-images", default=True, help="Write the frames beside the poses (the default), or not.")
def command(
    project: Path, out: Path, wanted: tuple[str, ...], frames: Literal["reviewed", "all"], images: bool
) -> None:
    """Write a project's poses as COCO keypoints."""
    from webapp.export import export_project
    from webapp.store.clips import all_clips
    from webapp.store.project import Project

    with Project(project) as opened:
        with opened.read() as session:
            names = {clip.id: {clip.name, str(clip.id)} for clip in all_clips(session)}
        if unknown := set(wanted).difference(*names.values()):
            raise InputError(f"{project}: it has no clip called {min(unknown)}")
        clip_ids = [clip_id for clip_id, known_as in names.items() if not wanted or known_as & set(wanted)]
        with progress_bar("Exporting") as progress:
            clips = export_project(opened, clip_ids, out, which=frames, images=images, progress=progress)["clips"]
    poses, count = (sum(clip[key] for clip in clips) for key in ("poses", "frames"))
    click.echo(f"Wrote {poses:,} poses on {count:,} frames to {out}")
