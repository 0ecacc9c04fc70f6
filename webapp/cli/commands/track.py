"""`posemend track`: follow people through video."""

import math
from pathlib import Path
from typing import Any

import click

from webapp.cli import batch, options


def _box(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple[float, float, float, float] | None:
    if text is None:
        return None
    try:
        x, y, width, height = map(float, text.split(","))
    except ValueError:
        raise click.BadParameter("give four numbers, as X,Y,W,H") from None
    if not math.isfinite(x + y + width + height) or min(width, height) < 0:
        raise click.BadParameter("the numbers must be finite, and the width and height not negative")
    return x, y, width, height


@click.command()
@click.argument("source", metavar="INPUT")
@click.option("-o", "--out", type=click.Path(path_type=Path), help="The pose file to write. Live video needs none.")
@options.detector
@options.model
@click.option(
    "--method",
    type=click.Choice(["local", "full", "hog", "tcdbn"]),
    help="[default: local, or tcdbn with --detector modec]",
)
@click.option(
    "--correct",
    type=click.Choice(["none", "single", "double"]),
    help="Correct the poses with SVMs trained on the clip.  [default: double, where that helps]",
)
@click.option("--best-window", is_flag=True, help="Correct by the paper's rule: each part's best window alone.")
@click.option(
    "--sift", type=click.Choice(["builtin", "vlfeat"]), default="builtin", help="vlfeat needs the extra of that name."
)
@click.option(
    "--labels", metavar="KEYS", type=click.Path(path_type=Path), help="Keyframes: whom to follow, and examples."
)
@click.option("--box", metavar="X,Y,W,H", callback=_box, help="Whom to follow. X,Y,0,0 is a point on the person.")
@click.option("--box-frame", type=click.IntRange(0), default=0, show_default=True, help="The frame that --box is on.")
@options.people
@options.parts
@click.option("--modes", metavar="M", type=click.IntRange(1), help="T-CDBN: how many modes.")
@click.option("--window", metavar="K", type=click.IntRange(1), help="T-CDBN: the frames that vote for the next mode.")
@click.option("--top-modes", metavar="Q", type=click.IntRange(1), help="T-CDBN: the modes that the softmax compares.")
@click.option("--decay", type=click.Choice(["exponential", "linear", "none"]), help="T-CDBN: of older frames' votes.")
@click.option(
    "--dynamics", type=click.Path(dir_okay=False, path_type=Path), help="T-CDBN: from `posemend train tcdbn`."
)
@batch.scheduler
@batch.again
def command(
    source: str, out: Path | None, labels: Path | None, scheduler: str | None, again: bool, **settings: Any
) -> None:
    """Follow people through video.

    INPUT is a video, a folder of numbered frames, or a folder tree of videos, which KEYS and OUT then mirror.

    It may also be live: camera:0, a stream's address, or - for standard input. Then each frame gives a line of JSON.
    """
    if settings["box"] and labels:
        raise click.UsageError("--box and --labels both say whom to follow; give one")
    from posecore.video.live import is_live
    from webapp.cli.tracking import Tracking

    work = Tracking.of(**settings)
    if is_live(source):
        if labels or scheduler or work.people != 1 or work.box_frame or work.correct not in (None, "none"):
            raise click.UsageError(
                "live video takes no --labels, --people, --box-frame, --correct or --scheduler; record it first"
            )
        if work.method in ("full", "hog"):
            raise click.UsageError("live video is followed with --method local or tcdbn")
        work.follow_live(source, out)
    elif out is None:
        raise click.UsageError("Missing option '-o' / '--out'.")
    else:
        if Path(source).is_dir() and (work.model or work.dynamics or not scheduler) and (tracker := work.named()):
            tracker.load()  # so that a bad model fails once, and not for each clip
        batch.for_each_clip(Path(source), labels, out, work, scheduler, again)
