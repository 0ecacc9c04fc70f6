"""`posemend propagate`: from keyframes to every frame."""

from pathlib import Path

import click

from webapp.cli import batch, options


@click.command()
@click.argument("source", metavar="INPUT", type=click.Path(path_type=Path))
@click.option("--labels", metavar="KEYS", required=True, type=click.Path(path_type=Path), help="The keyframes.")
@options.out
@options.detector
@options.model
@click.option(
    "--complete-keyframes",
    is_flag=True,
    help="Also fill in the joints that a keyframe leaves out. By default keyframes are written as given.",
)
@batch.scheduler
@batch.again
def command(
    source: Path,
    labels: Path,
    out: Path,
    detector: str | None,
    model: Path | None,
    complete_keyframes: bool,
    scheduler: str | None,
    again: bool,
) -> None:
    """Fill every frame from labelled keyframes.

    INPUT is a video, a folder of numbered frames, or a folder tree of videos, which KEYS and OUT then mirror.
    The detector follows people on the frames that are far from any keyframe. Blazepose helps on all frames.
    """
    from posecore.track.choice import installed_tracker, named_tracker
    from webapp.cli.propagating import Propagating

    if (tracker := named_tracker(detector, model) or installed_tracker()) and (model or not scheduler):
        tracker.load()  # a bad model fails once, and not on every clip
    work = Propagating(tracker.detector if tracker else None, model, complete_keyframes)
    batch.for_each_clip(source, labels, out, work, scheduler, again)
