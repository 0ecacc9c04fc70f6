"""`posemend export`: a project's poses as a data set."""

from pathlib import Path
from typing import Any

import click

from webapp.cli import data_options, project_options
from webapp.cli.data_options import counted
from webapp.cli.terminal import progress_bar


@click.command()
@click.argument("project", type=click.Path(path_type=Path))
@click.option("-o", "--out", type=click.Path(path_type=Path), help="A new folder, or a .zip.")
@data_options.to
@click.option("--clip", "wanted", multiple=True, help="A clip's name or id; may be repeated.  [default: all]")
@click.option("--approved", is_flag=True, help="Only clips that a reviewer has approved.")
@click.option(
    "--frames",
    type=click.Choice(["human", "reviewed", "all"]),
    default="reviewed",
    show_default=True,
    help="reviewed: poses whose joints a person placed or accepted; human: those with a joint placed by hand.",
)
@click.option("--images/--no-images", default=True, help="Write the frames beside the poses (the default), or not.")
@data_options.skeleton
@data_options.split
@data_options.seed
@click.option("--count", is_flag=True, help="Only show how many poses each choice of --frames gives.")
@project_options.database
def command(
    project: Path,
    out: Path | None,
    to: str | None,
    wanted: tuple[str, ...],
    count: bool,
    database: str | None,
    **more: Any,
) -> None:
    """Write a project's poses as a data set, with their frames and a manifest."""
    from webapp.actions.clip_names import clips_called
    from webapp.actions.export_request import ExportRequest, chosen_clips, count_poses
    from webapp.jobs.exporting import export_settled
    from webapp.store.clips import all_clips
    from webapp.store.project import Project

    if not (out or count):
        raise click.UsageError("Missing option '-o' / '--out'.")
    with Project(project, database=database) as opened:
        with opened.read() as session:
            clips = [clip.id for name in wanted for clip in clips_called(all_clips(session), name)]
            request = ExportRequest.model_construct(clips=clips or None, format=to or "coco", **more)
            if count or not out:
                click.echo(f"{'id':>5}{'human':>10}{'reviewed':>10}{'all':>10}  clip")
                for clip in chosen_clips(session, request):
                    counts = "".join(f"{poses:10,}" for poses in count_poses(clip).values())
                    click.echo(f"{clip.id:5}{counts}  {clip.name}")
                return
        with progress_bar("Exporting") as progress:
            manifest = export_settled(opened, request, out, progress)
    data_options.echo_notes(manifest["notes"])
    frames = sum(clip["frames"] for clip in manifest["clips"])
    click.echo(f"Wrote {counted(manifest['poses'], 'pose')} on {counted(frames, 'frame')} to {out}")
